"""Explain the hand-worked misses of all models and households together.

Every reading of a miss is checked, and the one that says most is kept: a worksheet's, the built-in
reader's, and any that were stored or given. Further readers then get the misses that are open.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import attrs

from diagnose._engine_trouble import EngineTrouble
from diagnose._explanations import reader as built_in
from diagnose._explanations.checker.changes import Listed
from diagnose._explanations.checker.checking import Checked, admitted, check
from diagnose._explanations.findings import Conventions, conventions_of, marking_of
from diagnose._explanations.marking import Marking, Source
from diagnose._explanations.path import Path, listed_amounts
from diagnose._explanations.readings import OWN_READERS, SEARCH, WORKSHEET, Case, Reader, Reading
from diagnose._explanations.rounds import Rounds, Work, together
from diagnose._explanations.search.searching import Slip, rank, search, slips_of, try_slips
from diagnose._explanations.worksheets import read_worksheet
from diagnose._protocols import Deriving, Describing, Evaluator

_TRIES = 2


@attrs.define(eq=False)
class _Miss:
    case: Case
    slips: Sequence[Slip]
    conventions: Conventions | None = None
    #: For each reader's try, the reading that says most; and every reading that was checked.
    found: list[Checked] = attrs.Factory(list)
    readings: list[Reading] = attrs.Factory(list)
    trouble: EngineTrouble | None = None

    @property
    def best(self) -> Checked:
        """Of two that say as much, one from outside wins, in whatever order they were checked."""
        return max(self.found, key=lambda c: (*_worth(c), c.reading.reader not in OWN_READERS))

    @property
    def is_open(self) -> bool:
        the_boards = self.conventions and self.conventions.explain(self.case)
        return not self.trouble and not the_boards and self.best.finding != "reproduced"


def explain(
    cases: Collection[Case],
    evaluator: Evaluator,
    readings: Iterable[Reading],
    readers: Sequence[Reader],
) -> dict[Case, Marking | EngineTrouble]:
    """A marking for each case; or the trouble that the engine had with it."""
    if not isinstance(evaluator, Deriving):
        return {}
    slips: dict[Path, list[Slip]] = {}
    for case in cases:
        if case.path not in slips:
            slips[case.path] = slips_of(case, _amounts(case, evaluator))
    misses, rounds = [_Miss(case, slips[case.path]) for case in cases], Rounds(evaluator)
    given = defaultdict(list)
    for reading in readings:
        given[reading.miss].append(reading)

    def run(works: Mapping[_Miss, Work[None]]) -> None:
        ended = rounds.run([(miss.case.household, work) for miss, work in works.items()])
        for miss, trouble in zip(works, ended, strict=True):
            miss.trouble = trouble

    run({miss: _begin(miss, given[miss.case.reading("", ()).miss]) for miss in misses})
    for reader in readers:
        for tries in range(_TRIES):
            asked = {}
            for miss in misses:
                own = [each for each in miss.readings if each.reader == reader.name]
                if miss.is_open and len(own) == tries and may_try(reader.name, own):
                    asked[miss] = attrs.evolve(miss.case, earlier=own[-1] if own else None)
            proposed = reader.read(list(asked.values())) if asked else ()
            new = zip(asked, proposed, strict=True)
            run({miss: _read(miss, [[reading]]) for miss, reading in new if reading})
    return {
        miss.case: miss.trouble
        or marking_of(miss.best, miss.found, miss.conventions, miss.readings)
        for miss in misses
    }


def _begin(miss: _Miss, given: Sequence[Reading]) -> Work[None]:
    case = miss.case

    def with_conventions() -> Work[None]:
        miss.conventions = yield from conventions_of(case)

    if lines := read_worksheet(case):
        own = [case.reading(WORKSHEET, lines)]
    else:
        own = built_in.propose(case) or [case.reading(SEARCH, ())]
    yield from together([with_conventions(), _read(miss, [own, *([each] for each in given)])])


def _read(miss: _Miss, tries: Sequence[Sequence[Reading]]) -> Work[None]:
    for found in (yield from together(_try(miss, readings) for readings in tries)):
        miss.found += found
        if found[0].reading.reader not in (WORKSHEET, SEARCH):
            miss.readings.append(found[0].outcome)


def _try(miss: _Miss, readings: Sequence[Reading]) -> Work[list[Checked]]:
    """The best of a reader's alternatives, after the search; then any that tell `follows`."""
    case = miss.case
    source: Source = "worksheet" if readings[0].reader == WORKSHEET else "explanation"
    alternatives = [admitted(case, reading, source) for reading in readings]
    steps = {line.step for each in alternatives for line in each.working.lines if line.is_figure}

    # An amount will mostly need the slips, which then cost no round of their own.
    early = () if all(each.working.is_bare for each in alternatives) else miss.slips
    works: list[Work[Any]] = [try_slips(case, early, steps), *map(check, alternatives)]
    tried, *_ = yield from together(works)
    best = max(alternatives, key=lambda each: (not each.is_refused, *_worth(each)))
    found = best
    if not best.is_refused and (best.parts or not best.working.is_bare):
        found = yield from search(best, tried or (yield from try_slips(case, miss.slips, steps)))
    return [found, *(each for each in alternatives if each is not best and each.follows)]


def _worth(checked: Checked) -> tuple[float, ...]:
    """How much a checked reading says."""
    is_located = checked.finding == "located"
    is_guess = checked.chance is not None and not checked.working.is_bare
    return rank(checked), -round(abs(checked.remainder)) * is_located, not is_guess


def may_try(reader: str, readings: Sequence[Reading]) -> bool:
    """Whether the reader has a try left at an open miss. One that found no working has none."""
    own = [[claim.type for claim in each.claims] for each in readings if each.reader == reader]
    return len(own) < _TRIES and ["no_working"] not in own


def _amounts(case: Case, evaluator: Deriving) -> Listed:
    """Those of the listed numbers that are money."""
    describe = evaluator.variable if isinstance(evaluator, Describing) else None

    def is_money(name: str) -> bool:
        variable = describe(name) if describe else case.path.steps.get(name)
        return bool(variable and (variable.unit or "").startswith("currency"))

    return {name: own for name, own in listed_amounts(case.household).items() if is_money(name)}
