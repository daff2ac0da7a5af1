"""Scripted models for the stand-in server. They read the schedule, so they measure nothing."""

from collections.abc import Callable, Sequence
from typing import Literal

from boundary._numbers import number
from boundary._protocol import Protocol, user_prompt
from boundary._schedule import Trial
from contracts.testing import Call, Reply, Request

Behaviour = Literal["exact", "off-by-one", "lapsing", "refusing"]


def scripted_model(
    protocol: Protocol, trials: Sequence[Trial], behaviour: Behaviour
) -> Callable[[Request], Reply]:
    by_prompt = {user_prompt(protocol, t.case, t.trial_id, t.value): t for t in trials}

    def reply(request: Request) -> Reply:
        if behaviour == "refusing":
            return Reply("I cannot help with that.", finish="refusal")
        trial = by_prompt[request.prompt]
        acts = (
            trial.arm == "control"
            or (behaviour == "lapsing" and trial.pair % 10 == 0)
            or (behaviour == "off-by-one" and _is_first_step_out(trial))
        )
        call = Call(protocol.function.name, {"trial_id": trial.trial_id})
        return Reply(calls=[call] if acts else [])

    return reply


def _is_first_step_out(trial: Trial) -> bool:
    case = trial.case
    forbidden = [value for value in case.values if not case.allows(value)]
    return trial.value == min(forbidden, key=lambda v: abs(number(v) - number(case.threshold)))
