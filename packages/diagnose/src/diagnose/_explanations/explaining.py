"""Explain the hand-worked misses of all models and households together.

Every reading of a miss is checked, and the one that says most is kept: a worksheet's, the built-in
reader's, and any that were stored or given. Further readers then get the misses that are open.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from diagnose._engine_trouble import EngineTrouble
from diagnose._explanations import reader as built_in
from diagnose._explanations.checker.admitting import admit
from diagnose._explanations.checker.checking import check
from diagnose._explanations.checker.lines import Line
from diagnose._explanations.checker.working import Working
from diagnose._explanations.findings import Marker, worth
from diagnose._explanations.marking import Marking
from diagnose._explanations.readings import SEARCH, WORKSHEET, Case, Reader, Reading
from diagnose._explanations.rounds import Rounds, Work, together
from diagnose._explanations.search.searching import search, try_slips
from diagnose._explanations.search.slips import usual_slips
from diagnose._explanations.worksheets import read_worksheet
from diagnose._protocols import Evaluator, Varying

_TRIES = 2


def explain(
    cases: Mapping[Case, Sequence[Reading]],
    evaluator: Evaluator,
    readers: Sequence[Reader],
) -> dict[Case, Marking | EngineTrouble]:
    """For each case, with the readings that are given of it, a marking; or the engine's trouble."""
    if not isinstance(evaluator, Varying):
        return {}
    # They are the same for every model's miss of an output.
    slips = {p: usual_slips(case, evaluator) for p, case in {c.path: c for c in cases}.items()}
    markers, rounds = {case: Marker(case) for case in cases}, Rounds(evaluator)

    def read(case: Case, *tries: Sequence[Reading]) -> Work[None]:
        for workings in (yield from together(_try(case, each, slips[case.path]) for each in tries)):
            markers[case].add(workings)

    def begin(case: Case) -> Work[None]:
        tries = _own_readings(case), *([each] for each in cases[case])
        yield from together([markers[case].find_conventions(), read(case, *tries)])

    rounds.run({case: begin(case) for case in cases})
    for reader in readers:
        for tries in range(_TRIES):
            asked = {}
            for case in (c for c in cases if c not in rounds.troubles and markers[c].is_open):
                own = [each for each in markers[case].readings if each.reader == reader.name]
                if len(own) == tries and may_try(reader.name, own):
                    asked[case] = attrs.evolve(case, earlier=own[-1] if own else None)
            proposed = zip(asked, reader.read(list(asked.values())) if asked else (), strict=True)
            rounds.run({case: read(case, [reading]) for case, reading in proposed if reading})
    return {case: rounds.troubles.get(case) or markers[case].marking() for case in cases}


def may_try(reader: str, readings: Sequence[Reading]) -> bool:
    """Whether the reader has a try left at an open miss. One that found no working has none."""
    own = [[claim.type for claim in each.claims] for each in readings if each.reader == reader]
    return len(own) < _TRIES and ["no_working"] not in own


def _own_readings(case: Case) -> list[Reading]:
    if lines := read_worksheet(case):
        return [case.reading(WORKSHEET, lines)]
    return built_in.propose(case) or [case.reading(SEARCH, ())]


def _try(case: Case, readings: Sequence[Reading], slips: Sequence[Line]) -> Work[list[Working]]:
    """The best of a reader's alternatives, after the search; then any that tell `follows`."""
    alternatives = [admit(case, reading) for reading in readings]
    steps = {line.step for each in alternatives for line in each.lines if line.is_figure}

    # An amount will mostly need the slips, which then cost no round of their own.
    early = () if all(each.is_bare for each in alternatives) else slips
    works: list[Work[Any]] = [try_slips(case, early, steps), *map(check, alternatives)]
    tried, *_ = yield from together(works)
    found = best = max(alternatives, key=lambda each: (not each.is_refused, *worth(each)))
    if not best.is_refused and (best.parts or not best.is_bare):
        found = yield from search(best, tried or (yield from try_slips(case, slips, steps)))
    return [found, *(each for each in alternatives if each is not best and each.follows)]
