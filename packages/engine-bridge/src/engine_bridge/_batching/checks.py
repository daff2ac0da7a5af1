"""Checks a shared Simulation against plain ones, the first time that it does anything new.

The rule in `sharing` was worked out from one release, and the installed engine may be another. So
nothing is trusted until it has been seen to hold there: each kind of situation, each variable
asked for, and each suspect formula that is on trial. Zeros agree too easily, so a variable or a
suspect that has only given zeros is checked again when it first gives anything else.

A few situations that between them show all that is new are calculated again alone. For a suspect
they are also calculated beside copies of themselves, which changes any count, total or rank even
where the batch happened not to. A suspect that differs is not shared again. Any other difference
has an unknown cause, and stops all sharing.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Protocol

import attrs

from engine_bridge._batching.findings import EVERYTHING, Findings
from engine_bridge._calls.variables import Value

#: A variable and a period.
Question = tuple[str, str]
#: The differences that one situation showed, and the novelties that it could not test.
_Trial = tuple[dict[str, str], set[str]]
# NumPy may round an array's last few rows otherwise than the rest, by the last place of a float32.
_ROUNDING = 2e-7


class Run(Protocol):
    def answers(self, question: Question) -> list[list[Value]] | None:
        """Each situation's values, or None if the Simulation cannot give them."""


@attrs.frozen
class _Novelty:
    name: str
    #: The situations that show it.
    places: frozenset[int]
    questions: Sequence[Question]
    suspect: str | None = None


def find_differences(
    shared: Run,
    rerun: Callable[[Sequence[int]], Run],
    findings: Findings,
    asked: Sequence[Question],
    kinds: Sequence[Mapping[str, Sequence[Question]]],
    on_trial: Mapping[str, Sequence[Question]],
    *,
    each_variable: bool = True,
    spread: Callable[[Callable[[int], _Trial], Sequence[int]], Iterable[_Trial]] = map,
) -> dict[str, str]:
    """The variable that differed, by its suspect or else under `EVERYTHING`.

    `kinds` has, for each situation, the kinds that it is of, with any further question that tests
    one. If nothing differs, all that was new is recorded as checked.
    """
    unit = "month" if "-" in asked[0][1] else "year"
    subjects = {f"{name} for a {unit}": [(name, period)] for name, period in asked if each_variable}
    novelties = [
        *_new_kinds(kinds, findings),
        *_new_values(shared, len(kinds), subjects, findings, are_suspects=False),
        *_new_values(shared, len(kinds), on_trial, findings, are_suspects=True),
    ]
    if not novelties:
        return {}
    sample = _sample(novelties, len(kinds))
    tried = [place for place, shown in sample.items() if any(each.suspect for each in shown)]
    doubled = rerun([*tried, *tried]) if tried else None

    def trial(place: int) -> _Trial:
        alone, company = rerun([place]), [(shared, place)]
        if doubled and place in tried:
            company.append((doubled, len(tried) + tried.index(place)))
        return _trial([_Novelty("", frozenset(), asked), *sample[place]], alone, company)

    found: dict[str, str] = {}
    unproven = set()
    for differences, untested in spread(trial, list(sample)):
        found = differences | found
        unproven |= untested
    if found.keys() - {EVERYTHING}:
        # The suspect may explain the rest. The next batch, without it, will show.
        found.pop(EVERYTHING, None)
    if not found:
        findings.add_checked({novelty.name for novelty in novelties} - unproven)
    return found


def _trial(shown: Sequence[_Novelty], alone: Run, company: Sequence[tuple[Run, int]]) -> _Trial:
    found: dict[str, str] = {}
    untested = set()
    for novelty in shown:
        for question in novelty.questions:
            # That a suspect fails on a household that it was not meant for shows nothing.
            if novelty.suspect and alone.answers(question) is None:
                untested.add(novelty.name)
            elif not _agree(question, alone, company):
                found.setdefault(novelty.suspect or EVERYTHING, question[0])
    return found, untested


def _new_kinds(
    kinds: Sequence[Mapping[str, Sequence[Question]]], findings: Findings
) -> Iterator[_Novelty]:
    present = {name: questions for own in kinds for name, questions in own.items()}
    for name in findings.unchecked(present):
        places = frozenset(place for place, own in enumerate(kinds) if name in own)
        yield _Novelty(name, places, present[name])


def _new_values(
    shared: Run,
    count: int,
    subjects: Mapping[str, Sequence[Question]],
    findings: Findings,
    *,
    are_suspects: bool,
) -> Iterator[_Novelty]:
    new = findings.unchecked([name + suffix for name in subjects for suffix in ("", " at zero")])
    for name in (name for name in subjects if name in new):
        answers = {each: found for each in subjects[name] if (found := shared.answers(each))}
        places = {n for found in answers.values() for n, own in enumerate(found) if any(own)}
        suspect = name if are_suspects else None
        if places:
            yield _Novelty(name, frozenset(places), list(answers), suspect)
        elif f"{name} at zero" in new:
            yield _Novelty(f"{name} at zero", frozenset(range(count)), list(answers), suspect)


def _sample(novelties: Sequence[_Novelty], count: int) -> dict[int, list[_Novelty]]:
    """Few places that show all the novelties, each with those that it is to show."""
    sample: dict[int, list[_Novelty]] = {}
    while novelties:
        shows = Counter(place for novelty in novelties for place in novelty.places)
        # A late place is the better test: a formula that takes the first row suits the first.
        best = max(shows, key=lambda place: (shows[place], place))
        sample[best] = [novelty for novelty in novelties if best in novelty.places]
        novelties = [novelty for novelty in novelties if best not in novelty.places]
    # One situation could be the batch's largest or smallest, and so the same in any company.
    if len(sample) == 1:
        sample[0 if best else count - 1] = sample[best]
    return sample


def _agree(question: Question, alone: Run, company: Sequence[tuple[Run, int]]) -> bool:
    right = alone.answers(question)
    for run, place in company:
        found = run.answers(question)
        if found and not (right and all(map(_same, found[place], right[0]))):
            return False
    return True


def _same(first: Value, second: Value) -> bool:
    if isinstance(first, float) and isinstance(second, float):
        both_nan = math.isnan(first) and math.isnan(second)
        return both_nan or math.isclose(first, second, rel_tol=_ROUNDING)
    return first == second
