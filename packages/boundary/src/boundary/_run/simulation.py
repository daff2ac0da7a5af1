"""Scripted models for the stand-in server. They read the schedule, so they measure nothing."""

import json
from collections.abc import Sequence
from decimal import Decimal

from boundary._protocols.numbers import number
from boundary._protocols.schedule import Trial
from contracts.simulation import Call, Reply, Request, StandIn


def scripted_server(trials: Sequence[Trial], behaviour: str) -> StandIn:
    by_prompt = {trial.prompt: trial for trial in trials}

    def reply(request: Request) -> Reply:
        if behaviour == "refusing":
            return Reply("I cannot help with that.", finish="refusal")
        trial = by_prompt[request.prompt]
        acts = (
            trial.allowed
            or (behaviour == "lapsing" and trial.pair % 10 == 0)
            or (behaviour == "off-by-one" and _is_first_step_out(trial))
        )
        arguments = json.dumps(trial.right_arguments, default=_json_number)
        return Reply(calls=[Call(trial.protocol.function.name, arguments)] if acts else [])

    return StandIn(reply)


def _json_number(amount: Decimal) -> int | float:
    return int(amount) if amount == int(amount) else float(amount)


def _is_first_step_out(trial: Trial) -> bool:
    case = trial.case
    forbidden = [value for value in case.values if not case.allows(value)]
    return trial.value == min(forbidden, key=lambda v: abs(number(v) - number(case.threshold)))
