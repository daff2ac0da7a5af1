"""Search a board's households for cliffs in batches, and confirm each one without batching."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from engine_bridge._board.board import Board
from engine_bridge._board.cliffs.cliff import (
    PROGRAMS,
    EligibilityCliff,
    as_shown,
    at_wages,
    earner_of,
    january,
)
from engine_bridge._board.cliffs.flips import find_flips
from engine_bridge._board.households import Household
from engine_bridge._calculator import Calculator
from engine_bridge._calls.variables import PEOPLE, Situation
from engine_bridge._errors import BridgeError, EngineError

# The engine holds money in 32-bit floats, which stop telling whole dollars apart above this.
_HIGHEST_INCOME = 2**24
_MOST_GRID_POINTS = 10_000
# Bounds memory, and is how often progress is reported.
_SITUATIONS_AT_ONCE = 2_500

#: A program, and the person or None.
_Question = tuple[str, str | None]
_Progress = Callable[[str, int, int], None]


def find_cliffs(
    board: Board,
    calculator: Calculator,
    *,
    households: Iterable[Household] | None = None,
    programs: Iterable[str] | None = None,
    max_income: int = 200_000,
    step: int = 2_000,
    limit: int | None = None,
    on_progress: _Progress | None = None,
) -> list[EligibilityCliff]:
    """The whole dollars of the head's yearly wages at which eligibility flips.

    Each cliff is confirmed by two plain Simulations, one either side; `EngineError` is raised
    if they disagree with the search. Cliffs come in the order of households, then of income.

    Parameters
    ----------
    households
        Those to search, by default the whole board.
    programs
        Any of "medicaid", "chip", "wic", "free_school_meals", "reduced_price_school_meals" and
        "snap", by default all.
    max_income
        Wages are searched from zero to this.
    step
        Every stretch of eligibility, or of its lack, that is at least this many dollars wide is
        found. A narrower one may be missed.
    limit
        The most cliffs to confirm and return, spread over programs and households.
    on_progress
        Called with "searching" or "confirming", the number done and the total.
    """
    chosen = _programs(programs)
    _check_range(max_income, step, limit)
    report = on_progress or (lambda *_: None)
    stated = [as_shown(each) for each in (board.households if households is None else households)]
    together = max(1, _SITUATIONS_AT_ONCE * step // max_income)
    cliffs: list[EligibilityCliff] = []
    for start in range(0, len(stated), together):
        report("searching", start, len(stated))
        cliffs += _search(stated[start : start + together], calculator, chosen, max_income, step)
    report("searching", len(stated), len(stated))
    cliffs = cliffs if limit is None else _spread(cliffs, limit)
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        for done, _ in enumerate(pool.map(lambda cliff: _confirm(cliff, calculator), cliffs), 1):
            report("confirming", done, len(cliffs))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return cliffs


def _programs(given: Iterable[str] | None) -> list[str]:
    names = set(PROGRAMS if given is None else [given] if isinstance(given, str) else given)
    if unknown := sorted(names - PROGRAMS.keys()):
        raise BridgeError(
            f"Unknown program {', '.join(unknown)}. The programs are {', '.join(PROGRAMS)}."
        )
    return [name for name in PROGRAMS if name in names]


def _check_range(max_income: int, step: int, limit: int | None) -> None:
    if not 1 <= max_income <= _HIGHEST_INCOME:
        raise BridgeError(f"The highest income must be from 1 to {_HIGHEST_INCOME:,}.")
    if step < 1 or max_income / step > _MOST_GRID_POINTS:
        raise BridgeError(
            f"The step must be at least 1, and divide the range into at most {_MOST_GRID_POINTS:,}."
        )
    if limit is not None and limit < 1:
        raise BridgeError("The limit on cliffs must be at least 1.")


def _search(
    households: Sequence[Household],
    calculator: Calculator,
    programs: Sequence[str],
    max_income: int,
    step: int,
) -> list[EligibilityCliff]:
    variables = [PROGRAMS[program].variable for program in programs]

    def judge(wanted: Sequence[tuple[int, int]]) -> list[dict[_Question, bool]]:
        situations = [at_wages(households[subject], income) for subject, income in wanted]
        evaluations = calculator.evaluate(situations, variables, january(households[0]))
        for (subject, income), evaluation in zip(wanted, evaluations, strict=True):
            if failure := evaluation.error or "; ".join(evaluation.errors.values()):
                raise EngineError(f"{households[subject].id} at wages of ${income:,}: {failure}")
        return [_verdicts(evaluation.values, programs) for evaluation in evaluations]

    flips = find_flips(judge, len(households), highest=max_income, step=step)
    return [
        EligibilityCliff(
            scenario_id=household.id,
            program=program,
            person=person,
            earner=earner_of(household),
            below=below,
            eligible_below=eligible,
            household=household,
        )
        for household, found in zip(households, flips, strict=True)
        for (program, person), below, eligible in found
    ]


def _verdicts(
    values: Mapping[str, Mapping[str, Any]], programs: Sequence[str]
) -> dict[_Question, bool]:
    return {
        (program, owner if PROGRAMS[program].personal else None): value > 0
        for program in programs
        for owner, value in values[PROGRAMS[program].variable].items()
    }


def _spread(cliffs: list[EligibilityCliff], limit: int) -> list[EligibilityCliff]:
    """Takes turns among programs, and within a program among households."""
    taken: Counter[object] = Counter()

    def turn(key: object) -> int:
        taken[key] += 1
        return taken[key]

    by_household = sorted(cliffs, key=lambda cliff: turn((cliff.program, cliff.scenario_id)))
    kept = set(sorted(by_household, key=lambda cliff: turn(cliff.program))[:limit])
    return [cliff for cliff in cliffs if cliff in kept]


def _confirm(cliff: EligibilityCliff, calculator: Calculator) -> None:
    for income, expected in (
        (cliff.below, cliff.eligible_below),
        (cliff.above, not cliff.eligible_below),
    ):
        if _eligible_alone(cliff, income, calculator) != expected:
            raise EngineError(
                f"A plain Simulation at ${income:,} does not confirm the cliff {cliff.id}, so the "
                "batched search cannot be trusted with this engine."
            )


def _eligible_alone(cliff: EligibilityCliff, income: int, calculator: Calculator) -> bool:
    situation = cliff.situation(income)
    asked = (situation, PROGRAMS[cliff.program].variable, january(cliff._household))
    values = calculator._cached(
        ("plain", *asked), lambda: calculator._in_engine(simulate_plainly, *asked)
    )
    row = 0 if cliff.person is None else list(situation[PEOPLE]).index(cliff.person)
    return values[row] > 0


def simulate_plainly(system: Any, situation: Situation, variable: str, period: str) -> list[float]:
    """The engine's own Simulation, through none of the bridge's batching. Runs in a worker."""
    from engine_bridge._engine.parameters.switches import SwitchedSimulation

    values = SwitchedSimulation(system, situation, int(period[:4])).calculate(variable, period)
    return list(values.tolist())
