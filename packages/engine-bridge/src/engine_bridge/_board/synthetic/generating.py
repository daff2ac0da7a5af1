"""A fresh board, which no model can have memorised."""

import math
import os
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path

from engine_bridge._board.board import Board
from engine_bridge._board.contents import (
    YEAR,
    board_files,
    calculator_for,
    with_references,
    with_ssi_stated,
)
from engine_bridge._board.households import Household
from engine_bridge._board.opening import read_board
from engine_bridge._board.reading.references import Exclusion
from engine_bridge._board.scenarios import Scenario
from engine_bridge._board.storage.files import MAX_HOUSEHOLDS
from engine_bridge._board.storage.writing import require_room, write_files
from engine_bridge._board.synthetic.drawing import HARD_KINDS, draws, named, synthesize
from engine_bridge._calculator import Calculator
from engine_bridge._errors import BoardError, EngineError

# Another round costs a Simulation, and a few more households in this one next to nothing.
_SPARE_DRAWS = 10
_MOST_ROUNDS = 20


def generate_board(
    path: str | os.PathLike[str],
    *,
    households: int,
    seed: int,
    year: int = YEAR,
    law: str | os.PathLike[str] | None = None,
    hard: bool = False,
    cache: bool = True,
) -> Board:
    """Write a board of synthetic households into a new or empty folder.

    Its references come from the installed engine, under the change of law in the file `law` if one
    is given. With `hard`, more than half of each household's amounts are not zero. The same
    arguments and engine give the same bytes. The households are plausible, but not representative
    of the population.
    """
    if not 1 <= households <= MAX_HOUSEHOLDS:
        raise BoardError(f"A board has 1 to {MAX_HOUSEHOLDS:,} households, not {households:,}")
    require_room(Path(path))
    with calculator_for(year, law, cache=cache) as calculator:
        write_files(Path(path), generated_files(households, seed, calculator, hard=hard))
    return read_board(path)


def generated_files(
    count: int, seed: int, calculator: Calculator, *, hard: bool = False
) -> dict[str, bytes]:
    county = calculator.variable("county")
    if county is None or not county.allowed_values:
        raise EngineError(f"policyengine-us {calculator.engine_version} lists no counties")
    about = {"origin": "generated", "seed": seed, "households": count}
    if hard:
        scenarios = _hard_scenarios(count, seed, county.allowed_values, calculator)
        about["hard"] = True
    else:
        scenarios = synthesize(count, seed, calculator.year, county.allowed_values)
    households = with_references(scenarios, calculator)
    scenarios, excluded = settle(scenarios, households, calculator)
    return board_files(scenarios, households, excluded, calculator=calculator, about=about)


def settle(
    scenarios: Mapping[str, Scenario], households: Sequence[Household], calculator: Calculator
) -> tuple[dict[str, Scenario], list[Exclusion]]:
    """The scenarios with a statement for each likely doubt, and the outputs that none can settle.

    Those are the ones that move when a household is entered as its prompt shows it.
    """
    settled = {name: with_ssi_stated(each) for name, each in scenarios.items()}
    excluded: dict[tuple[str, str], Exclusion] = {}
    for doubt in sorted(calculator.doubts(households), key=lambda each: each.scenario_id):
        name, key = doubt.scenario_id, doubt.variable
        if "what_if" in doubt.witness:
            settled[name] = settled[name].stating(doubt.settles)
        elif (name, key) not in excluded:
            cause = "rounding" if doubt.kind == "rounding" else "unlisted_input"
            note = (
                f"{doubt.text} {doubt.reference:.2f} becomes {doubt.alternative_value:.2f} when "
                "the household is entered as the prompt shows it."
            )
            excluded[name, key] = Exclusion(name, key, f"reference_depends_on_{cause}", note)
    return settled, list(excluded.values())


def _hard_scenarios(
    count: int, seed: int, counties: Sequence[str], calculator: Calculator
) -> dict[str, Scenario]:
    """Hard households: the kinds in turn, each with its first draws that qualify.

    So no kind is crowded out by those that qualify more often, and a larger board starts with a
    smaller one's households.
    """
    streams = [draws(f"{seed} {k.name}", calculator.year, counties, [k]) for k in HARD_KINDS]
    kept: list[list[Scenario]] = [[] for _ in streams]
    wanted = math.ceil(count / len(streams))
    for _ in range(_MOST_ROUNDS):
        drawn = [
            (own, scenario)
            for own, stream in zip(kept, streams, strict=True)
            if len(own) < wanted
            for scenario in islice(stream, 3 * (wanted - len(own)) + _SPARE_DRAWS)
        ]
        households = with_references(named(scenario for _, scenario in drawn), calculator)
        for (own, scenario), household in zip(drawn, households, strict=True):
            if _is_hard(household):
                own.append(scenario)
        if min(map(len, kept)) >= wanted:
            return named(kept[n % len(kept)][n // len(kept)] for n in range(count))
    raise BoardError(f"Under the law of {calculator.year}, too few households are hard ones")


def _is_hard(household: Household) -> bool:
    # An answer of zero would hit an amount of up to a dollar.
    amounts = [household.references[each.key] for each in household.outputs if not each.binary]
    return 2 * sum(abs(amount) > 1 for amount in amounts) > len(amounts)
