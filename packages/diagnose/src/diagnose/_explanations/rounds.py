"""Many checks, advanced together, so that the engine is asked in a few large rounds.

A Simulation costs about as much for one what-if as for thousands, and for one household as for a
hundred. So a check is a generator: it yields the what-ifs that it needs next, and is sent their
values. All checks of all households take each step at the same time.
"""

import json
from collections.abc import Collection, Generator, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from diagnose._differences.situations import normal_form
from diagnose._engine_trouble import EngineTrouble, trouble_in
from diagnose._protocols import Deriving, Evaluation, Household, Situation, Values, WhatIf

T = TypeVar("T")
#: A what-if, and the variables that are wanted under it.
Question = tuple[WhatIf, Collection[str]]
Work = Generator[Sequence[Question], Sequence[Values], T]


def together(works: Iterable[Work[T]]) -> Work[list[T]]:
    """The results of several pieces of work, which share their rounds."""
    running: dict[int, tuple[Work[T], Any]] = {n: (work, None) for n, work in enumerate(works)}
    results: dict[int, T] = {}
    while True:
        asked = {}
        for index, (work, values) in running.items():
            try:
                while not (questions := work.send(values)):
                    values = []
                asked[index] = questions
            except StopIteration as end:
                results[index] = end.value
        if not asked:
            return [results[index] for index in sorted(results)]
        found = iter((yield [question for own in asked.values() for question in own]))
        running = {n: (running[n][0], [next(found) for _ in own]) for n, own in asked.items()}


class Rounds:
    """Asks nothing twice."""

    def __init__(self, evaluator: Deriving) -> None:
        self._evaluator = evaluator
        self._situations: dict[int, Situation] = {}
        self._known: dict[tuple[int, str], dict[str, Any]] = {}

    def run(self, jobs: Sequence[tuple[Household, Work[T]]]) -> list[T | EngineTrouble]:
        """Each job's result; or the trouble, if the engine had any with what that job asked."""
        for household, _ in jobs:
            if id(household) not in self._situations:
                self._situations[id(household)] = normal_form(household.situation, household.year)
        results: dict[int, T | EngineTrouble] = {}
        due: dict[int, Any] = dict.fromkeys(range(len(jobs)))
        while due:
            wanted: dict[tuple[int, str], tuple[WhatIf, set[str]]] = {}
            keys: dict[int, list[tuple[int, str]]] = {}
            # All models' misses of an output ask for the same slips, which are written out once.
            written: dict[int, tuple[WhatIf, tuple[int, str]]] = {}
            for index, values in due.items():
                household, work = jobs[index]
                try:
                    questions = work.send(values)
                except StopIteration as end:
                    results[index] = end.value
                    continue
                keys[index] = []
                for what_if, variables in questions:
                    if id(what_if) not in written:
                        written[id(what_if)] = what_if, (id(household), json.dumps(what_if))
                    keys[index].append(key := written[id(what_if)][1])
                    if new := set(variables).difference(self._known.setdefault(key, {})):
                        wanted.setdefault(key, (what_if, set()))[1].update(new)
            troubles, due = self._ask(wanted), {}
            for index, own in keys.items():
                if trouble := next((troubles[key] for key in own if key in troubles), None):
                    results[index] = trouble
                else:
                    due[index] = [self._known[key] for key in own]
        return [results[index] for index in range(len(jobs))]

    def _ask(
        self, wanted: Mapping[tuple[int, str], tuple[WhatIf, set[str]]]
    ) -> dict[tuple[int, str], EngineTrouble]:
        many = getattr(self._evaluator, "what_if_many", None)
        groups: dict[tuple[int, frozenset[str]], list[tuple[int, str]]] = {}
        for key, (_, variables) in wanted.items():
            groups.setdefault((key[0], frozenset(variables if many else ())), []).append(key)
        questions = [
            (
                self._situations[household],
                [wanted[key][0] for key in keys],
                sorted(set().union(*(wanted[key][1] for key in keys))),
            )
            for (household, _), keys in groups.items()
        ]
        found: Sequence[Sequence[Evaluation]]
        try:
            found = many(questions) if many else [self._evaluator.what_if(*q) for q in questions]
        except EngineTrouble as trouble:
            return dict.fromkeys(wanted, trouble)
        troubles = {}
        for keys, evaluations in zip(groups.values(), found, strict=True):
            for key, evaluation in zip(keys, evaluations, strict=True):
                if cause := trouble_in(evaluation):
                    troubles[key] = cause
                else:
                    self._known[key] |= evaluation.values
        return troubles
