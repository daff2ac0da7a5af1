"""What the calculator's benchmark asks for, all derived from a board."""

import copy
import json
import random

from contracts.simulation import Call, Reply, Request
from engine_bridge import Board, Calculator

CALCULATIONS = 4
REPLY_SECONDS = 1


def output_variables(board: Board) -> list[str]:
    return sorted({output.variables[0] for each in board.households for output in each.outputs})


def with_raise(situation: dict, dollars: int) -> dict:
    changed = copy.deepcopy(situation)
    wages = next(iter(changed["people"].values()))["employment_income"]
    wages.update({year: amount + dollars for year, amount in wages.items()})
    return changed


def variants(board: Board, count: int) -> list[dict]:
    return [with_raise(board.households[0].situation, 100 * n) for n in range(1, count + 1)]


def different_households(board: Board, count: int) -> list[dict]:
    """The board's households in turn, each with every amount rescaled and in another's state."""
    rng, situations = random.Random(count), []
    for number in range(count):
        situation = with_raise(board.households[number % len(board.households)].situation, number)
        for person in situation["people"].values():
            for dated in person.values():
                for year, value in dated.items():
                    if isinstance(value, float) and value > 200:
                        dated[year] = round(value * rng.uniform(0.5, 1.5), 2)
        state = situation["households"]["household"]["state_code"]
        state.update(dict.fromkeys(state, rng.choice(board.households).state))
        situations.append(situation)
    return situations


class Calculating:
    """A model that makes one new calculation a turn, and answers after the last."""

    def __init__(self, board: Board) -> None:
        self._households = {board.prompt(each, "tool").text: each for each in board.households}
        self._variables = output_variables(board)
        #: The tool's results for each household.
        self.results: dict[str, tuple] = {}

    def __call__(self, request: Request) -> Reply:
        household = self._households[request.prompt.rpartition("\n\n")[0]]
        if request.turn < CALCULATIONS:
            situation = with_raise(household.situation, 1 + request.turn)
            arguments = {"situation": json.dumps(situation), "variables": self._variables}
            call = Call(Calculator.tool_definition["name"], arguments)
        else:
            self.results[household.id] = request.results
            answer = {"value": 0, "explanation": "Simulated. value = 0"}
            call = Call("submit_outputs", {"outputs": dict.fromkeys(household.references, answer)})
        return Reply(calls=[call], delay=REPLY_SECONDS)
