"""A scripted model. It knows each household, and with the tool it answers from the tool's results.

It leaves no word of its mistakes in what it says, so a diagnosis has only the records to go on.
"""

import functools
import itertools
import json
import random
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from contracts import ModelCard, Question, Task, parts_of
from contracts.simulation import Call, Reply, Request
from engine_bridge import Board, Household, Output
from pilot._run.arms import ARMS, CALCULATOR, PARAMETER_FINDER, WORKSHEET_NOTICE, Arm
from pilot._run.simulation.by_hand import Working, work_by_hand
from pilot._run.simulation.mistakes import Mistake, deal_mistakes

_SUBMIT = "submit_outputs"
_PATIENCE = 8
_FUMBLES_FIRST_CALL = 0.4
_REMEMBERS_AN_AMOUNT = 0.85


class SimulatedModel:
    """It knows the `households`, by default all the board's, by their prompts in those `arms`."""

    def __init__(
        self,
        board: Board,
        card: ModelCard,
        arms: Sequence[Arm] = (ARMS["none"],),
        households: Sequence[Household] = (),
    ) -> None:
        self._name = card.name
        self._mistakes = deal_mistakes(board, card.name)
        self._asked: dict[str, tuple[Household, set[str]]] = {}
        for arm, each in itertools.product(arms, households or board.households):
            questions = [Question(output.key, output.binary) for output in each.outputs]
            whole = Task(each.id, arm.prompt(board, each, card.contract), questions)
            for part in parts_of(card, whole):
                self._asked[part.prompt] = each, {question.key for question in part.questions}

    def __call__(self, request: Request) -> Reply:
        # Paragraphs of notice may follow the prompt.
        prompt = request.prompt
        while prompt and prompt not in self._asked:
            prompt = prompt.rpartition("\n\n")[0]
        household, asked = self._asked[prompt]
        chance = random.Random(f"{self._name} {household.id}")
        answer = functools.partial(_answer, request, asked)
        if CALCULATOR not in request.tools and not request.results:
            guesses = _guesses(household, chance, remembers=_REMEMBERS_AN_AMOUNT)
            return answer(guesses, "Simulated guess", work_by_hand(household, chance))

        mistake = self._mistakes.get(household.id, Mistake())
        results = next((each["results"] for each in request.results if "results" in each), None)
        if results is not None:
            return answer(_read(results, household, mistake), "Simulated reading")
        if request.turn >= _PATIENCE:
            return answer(_guesses(household, chance, remembers=0), "Simulated guess")
        law = household.law if PARAMETER_FINDER in request.tools else None
        if law and request.turn == 0:
            return Reply(calls=[Call(PARAMETER_FINDER, {"query": law.changes[0].label})])
        situation, variables = _situation(household, mistake), _variables(household, mistake)
        fumbles = request.turn == 0 and chance.random() < _FUMBLES_FIRST_CALL
        if fumbles or mistake.never_mends_its_call:
            variables.append(chance.choice(["federal_income_tax", "snap_benefits", "fica_tax"]))
        arguments = {"situation": json.dumps(situation), "variables": variables}
        if law:
            arguments["parameters"] = json.dumps(mistake.sets(law.values))
        return Reply(calls=[Call(CALCULATOR, arguments)])


def _situation(household: Household, mistake: Mistake) -> dict[str, Any]:
    people = list(household.situation["people"])
    kept = people[:-1] if mistake.forgets_last_person else people

    def entered(inputs: Mapping[str, Any]) -> dict[str, Any]:
        return {
            mistake.renamed_inputs.get(name, name): (
                [member for member in given if member in kept]
                if name == "members"
                else given[str(household.year)]
            )
            for name, given in inputs.items()
        }

    return {
        group: {
            name: entered(inputs)
            for name, inputs in units.items()
            if set(inputs.get("members", [name])) & set(kept)
        }
        for group, units in household.situation.items()
    }


def _variable(output: Output, mistake: Mistake) -> str:
    return mistake.reads_instead.get(output.key, output.variables[0])


def _variables(household: Household, mistake: Mistake) -> list[str]:
    return list(dict.fromkeys(_variable(output, mistake) for output in household.outputs))


def _read(results: Mapping[str, Any], household: Household, mistake: Mistake) -> dict[str, float]:
    answers = {}
    for output in household.outputs:
        values = results[_variable(output, mistake)].get("values", {})
        value = output.read({output.variables[0]: values}) or 0
        if output.key != mistake.withholds:
            answers[output.key] = round(
                value, -2 if output.key == mistake.rounds_to_hundreds else 2
            )
    return answers


def _guesses(household: Household, chance: random.Random, *, remembers: float) -> dict[str, float]:
    """The references, with each amount that is not remembered up to a tenth off, or else
    as it was under the old law."""
    guesses = dict(household.references)
    for output in household.outputs:
        if not output.binary and chance.random() >= remembers:
            off = guesses[output.key] * chance.uniform(0.9, 1.1)
            guesses[output.key] = household.old_references.get(output.key, off)
    return {key: round(value) for key, value in guesses.items()}


def _answer(
    request: Request,
    asked: Collection[str],
    values: Mapping[str, float],
    source: str,
    workings: Mapping[str, Working] | None = None,
) -> Reply:
    outputs: dict[str, dict[str, Any]] = {
        key: {"value": value, "explanation": f"{source}. value = {value}"}
        for key, value in values.items()
    }
    for key, working in (workings or {}).items():
        words = f"Simulated working. {working.words}. value = {working.value}"
        outputs[key] = {"value": working.value, "explanation": words}
        if WORKSHEET_NOTICE in request.prompt:
            outputs[key]["lines"] = dict(working.lines)
    outputs = {key: entry for key, entry in outputs.items() if key in asked}
    if _SUBMIT in request.tools:
        return Reply(calls=[Call(_SUBMIT, {"outputs": outputs})])
    return Reply(json.dumps({"outputs": outputs}))
