"""Deals what-ifs out to Simulations, and their values back to each."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from functools import cache
from typing import Any

from engine_bridge._batching.sharing import input_periods
from engine_bridge._cache.kept import Kept
from engine_bridge._calls.call import Evaluation, NormalCall
from engine_bridge._calls.problems import Problems
from engine_bridge._calls.variables import PEOPLE, PLURALS, Catalogue, needs_solitude
from engine_bridge._calls.what_ifs import Law, LawChange, Row, read_what_if
from engine_bridge._engine.jobs import Simulated
from engine_bridge._engine.laws import inspect_changes

# A Simulation keeps every step of every person until it ends.
_MOST_PEOPLE = 8000
_WAYS = 8

#: Starts `function(system, *arguments)` in a worker.
Errands = Callable[..., Future[Any]]


def evaluate_what_ifs(
    call: NormalCall, what_ifs: Sequence[object], catalogue: Catalogue, start: Errands, kept: Kept
) -> list[Evaluation]:
    read: list[Row | Evaluation] = []
    for what_if in what_ifs:
        problems = Problems()
        row = read_what_if(what_if, call, catalogue, problems)
        read.append(_invalid(problems.found) if problems.found else row)
    rows = tuple(row for row in read if isinstance(row, Row))

    def find(_: object) -> list[list[Evaluation]]:
        return [_evaluate_rows(start, call, rows, catalogue)]

    # One entry for all the rows, because the same question usually comes back whole.
    found = iter(kept.answers(("what-ifs", repr(call)), [rows], find)[0] if rows else ())
    return [next(found) if isinstance(row, Row) else row for row in read]


def _invalid(problems: Sequence[object]) -> Evaluation:
    return Evaluation(error=f"Invalid what-if: {'; '.join(map(str, problems))}", kind="invalid")


def _evaluate_rows(
    start: Errands, call: NormalCall, rows: Sequence[Row], catalogue: Catalogue
) -> list[Evaluation]:
    changes = {change for row in rows for change in row.law}
    unfit: dict[LawChange, str] = {}
    whole: set[LawChange] = set()
    if changes:
        unfit, whole = start(inspect_changes, changes, int(call.period[:4])).result()
    results: dict[Row, Evaluation] = {}
    groups: dict[Law, list[Row]] = defaultdict(list)
    for row in dict.fromkeys(rows):
        if problems := [unfit[change] for change in row.law if change in unfit]:
            results[row] = _invalid(problems)
        else:
            groups[() if whole.isdisjoint(row.law) else row.law].append(row)
    alone = any(map(needs_solitude, input_periods(call.situation)))
    most = 1 if alone else max(1, _MOST_PEOPLE // len(call.situation[PEOPLE]))
    running = deque(
        (batch, start(_simulate, call, batch))
        for group in groups.values()
        for batch in _evenly(group, math.ceil(len(group) / most))
    )
    plain = cache(lambda: start(_simulate, call, [Row()]).result())
    while running:
        batch, future = running.popleft()
        simulated = future.result()
        if len(batch) > 1 and _is_doubtful(simulated, plain):
            running.extend((part, start(_simulate, call, part)) for part in _evenly(batch, _WAYS))
        else:
            results.update(zip(batch, _deal(simulated, call, len(batch), catalogue), strict=True))
    return [results[row] for row in rows]


def _is_doubtful(simulated: Simulated, plain: Callable[[], Simulated]) -> bool:
    """A failure in company proves nothing about one what-if, unless the situation itself has it."""
    if simulated.solitary:
        return True
    if simulated.error:
        return plain().error is None
    return any(name not in plain().errors for name in simulated.errors)


def _simulate(system: Any, call: NormalCall, rows: Sequence[Row]) -> Simulated:
    from engine_bridge._what_ifs.forcing import simulate_rows

    return simulate_rows(system, call, rows)


def _deal(
    simulated: Simulated, call: NormalCall, copies: int, catalogue: Catalogue
) -> Iterator[Evaluation]:
    owners = {name: call.situation[PLURALS[catalogue[name].entity]] for name in simulated.columns}
    for copy in range(copies):
        values = {}
        for name, column in simulated.columns.items():
            size = len(owners[name])
            own = column[copy * size : (copy + 1) * size]
            values[name] = dict(zip(owners[name], own, strict=True))
        yield Evaluation(values=values, errors=dict(simulated.errors), error=simulated.error)


def _evenly(rows: list[Row], parts: int) -> list[list[Row]]:
    parts = min(parts, len(rows))
    return [rows[len(rows) * n // parts : len(rows) * (n + 1) // parts] for n in range(parts)]
