"""Many checks, advanced together, so that the engine is asked in a few large rounds.

A Simulation costs about as much for one what-if as for thousands, and for one household as for a
hundred. So a check is a generator: it yields the what-ifs that it needs next, and is sent their
values. All checks of all households take each step at the same time.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Generator, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import attrs

from diagnose._engine_trouble import EngineTrouble, trouble_in
from diagnose._explanations.readings import Case
from diagnose._protocols import Situation, Values, Varying, WhatIf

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


@attrs.define(eq=False)
class _Trial:
    """One what-if on one household, with the values that are known under it."""

    situation: Situation
    what_if: WhatIf
    values: dict[str, Any] = attrs.Factory(dict)
    trouble: EngineTrouble | None = None


class Rounds:
    """Runs the work on cases, and asks nothing twice. `troubles` has those that were cut short."""

    def __init__(self, evaluator: Varying) -> None:
        self._evaluator = evaluator
        self._trials: dict[tuple[int, str], _Trial] = {}
        self._asked: dict[int, tuple[WhatIf, _Trial]] = {}
        self.troubles: dict[Case, EngineTrouble] = {}

    def run(self, works: Mapping[Case, Work[None]]) -> None:
        due: dict[Case, Any] = dict.fromkeys(works)
        while due:
            asked, wanted = {}, defaultdict[_Trial, set[str]](set)
            for case, values in due.items():
                with suppress(StopIteration):
                    asked[case] = [(self._trial(case, w), v) for w, v in works[case].send(values)]
            for trial, variables in (pair for own in asked.values() for pair in own):
                if new := set(variables).difference(trial.values):
                    wanted[trial] |= new
            if wanted:
                self._ask(wanted)
            due = {}
            for case, own in asked.items():
                if trouble := next((trial.trouble for trial, _ in own if trial.trouble), None):
                    self.troubles[case] = trouble
                else:
                    due[case] = [trial.values for trial, _ in own]

    def _trial(self, case: Case, what_if: WhatIf) -> _Trial:
        # All models' misses of an output ask for the same slips, which are written out once.
        if id(what_if) not in self._asked:
            key = id(case.situation), json.dumps(what_if)
            trial = self._trials.setdefault(key, _Trial(case.situation, what_if))
            self._asked[id(what_if)] = what_if, trial
        return self._asked[id(what_if)][1]

    def _ask(self, wanted: Mapping[_Trial, set[str]]) -> None:
        many = getattr(self._evaluator, "what_if_many", None)
        groups = defaultdict(list)
        for trial, variables in wanted.items():
            groups[id(trial.situation), frozenset(variables if many else ())].append(trial)
        questions = [
            (
                own[0].situation,
                [t.what_if for t in own],
                sorted({v for t in own for v in wanted[t]}),
            )
            for own in groups.values()
        ]
        try:
            found = many(questions) if many else [self._evaluator.what_if(*q) for q in questions]
        except EngineTrouble as trouble:
            for trial in wanted:
                trial.trouble = trouble
            return
        for own, evaluations in zip(groups.values(), found, strict=True):
            for trial, evaluation in zip(own, evaluations, strict=True):
                trial.trouble = trouble_in(evaluation)
                trial.values |= evaluation.values
