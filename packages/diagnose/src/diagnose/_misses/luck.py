"""Right answers that came from a household which the model entered wrongly."""

import itertools
from collections.abc import Iterator, Sequence

import attrs

from diagnose._differences.contrast import Contrast
from diagnose._differences.differences import Edit, Fix, set_right
from diagnose._misses.truth import Truth
from diagnose._protocols import Output, Step, Tracing, Values
from diagnose._scores.hits import hits

_SIZES = (0, 10, 100, 1_000, 10_000, 100_000, 1_000_000)


class Luck:
    """The `outputs` that were read rightly from one call, whose household is wrong."""

    def __init__(self, outputs: Sequence[Output], contrast: Contrast, truth: Truth) -> None:
        self.outputs, self._alignment, self._truth = outputs, contrast.alignment, truth
        self._fixes = [contrast.fixes[name] for name in sorted(contrast.differing)]
        own = [fix for fix in self._fixes if not fix.difference.hidden]
        self._amounts = list(filter(self._is_of_an_amount, own))
        self._others = [fix for fix in own if fix not in self._amounts]

    @property
    def to_trace(self) -> list[str]:
        return [output.key for output in self.outputs if self._others]

    def exposed(self) -> set[str]:
        """The outputs that a difference of the model's could have moved."""
        reached = set(self._reached()) if self._others else set()
        left = [output for output in self.outputs if output.key not in reached]
        return reached.union(self._moved(left) if self._amounts and left else ())

    def _moved(self, outputs: Sequence[Output]) -> Iterator[str]:
        """Those that change when all is set right but one amount, which is tried at each size.

        What the engine reads is no guide here: its formulas calculate every branch, so that the
        payroll tax reads interest income.
        """
        trials, year = [self._fixes], str(self._alignment.year)
        for fix, size in itertools.product(self._amounts, _SIZES):
            edits = tuple(Edit(edit.place, {year: size}, size) for edit in fix.edits)
            trials.append([attrs.evolve(f, edits=edits) if f is fix else f for f in self._fixes])
        found = self._evaluate(trials, {output.variables[0] for output in outputs})
        for output in outputs:
            person = self._alignment.name_of(output.person)
            right, *tried = (output.read(values, person) for values in found)
            known = [value for value in tried if value is not None]
            if right is None or not all(hits(v, right, binary=output.binary) for v in known):
                yield output.key

    def _reached(self) -> Iterator[str]:
        """Those with a deciding step that has another value while all but amounts are left wrong.

        People and units shape every calculation, but a child who is left out reaches no step of a
        parent's payroll tax. An engine that does not derive can say only what it reads.
        """
        deciding = []
        for output in self.outputs:
            if path := self._truth.paths.get(output.key):
                deciding.append((output, [path.result, *path.deciding(path.result.key)]))
            elif any(self._may_read(output, fix) for fix in self._others):
                yield output.key
        if not deciding:
            return
        trials = [self._fixes, [fix for fix in self._fixes if fix not in self._others]]
        right, wrong = self._evaluate(trials, {s.variable for _, steps in deciding for s in steps})
        for output, steps in deciding:
            person = self._alignment.name_of(output.person)
            if any(_own(step, right, person) != _own(step, wrong, person) for step in steps):
                yield output.key

    def _evaluate(self, trials: Sequence[Sequence[Fix]], variables: set[str]) -> list[Values]:
        situations = [set_right(self._alignment, fixes) for fixes in trials]
        return [e.values for e in self._truth.evaluator.evaluate(situations, sorted(variables))]

    def _may_read(self, output: Output, fix: Fix) -> bool:
        evaluator, result = self._truth.evaluator, output.variables[0]
        if not fix.edits or not isinstance(evaluator, Tracing):
            return True
        return bool(
            fix.variables & {result, *evaluator.reads([self._truth.situation], [result])[0]}
        )

    def _is_of_an_amount(self, fix: Fix) -> bool:
        sides = (side for e in fix.edits for side in (e.periods, e.place.entered) if side)
        values = [value for side in sides for value in side.values()]
        return bool(values) and all(type(value) in (int, float) for value in values)


def _own(step: Step, values: Values, person: str | None) -> object:
    """What of a step concerns the person or the units. Other people reach those only in sums."""
    held = values.get(step.variable) or {}
    return held.get(person or "") if step.entity == "person" else sorted(map(str, held.values()))
