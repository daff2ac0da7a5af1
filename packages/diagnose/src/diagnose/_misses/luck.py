"""Right answers that came from a household which the model entered wrongly."""

import functools
import itertools
from collections.abc import Collection, Iterator, Sequence

import attrs

from diagnose._differences.contrast import Contrast
from diagnose._differences.differences import Edit, Fix, set_right
from diagnose._differences.situations import PEOPLE, normal_form
from diagnose._protocols import Deriving, Evaluator, Household, Output, Tracing
from diagnose._scores.hits import hits

_SIZES = (0, 10, 100, 1_000, 10_000, 100_000, 1_000_000)


class Luck:
    """One for each household, since what an output reads there is the same for every model."""

    def __init__(self, household: Household, evaluator: Evaluator) -> None:
        self._household, self._evaluator = household, evaluator
        self._true = normal_form(household.situation, household.year)

    def exposed(self, lucky: Sequence[tuple[Output, Contrast]]) -> tuple[str, ...]:
        """The outputs that a difference of the model's could have moved."""
        moved: set[str] = set()
        for contrast in {id(contrast): contrast for _, contrast in lucky}.values():
            outputs = [output for output, own in lucky if own is contrast]
            fixes = [contrast.fixes[name] for name in sorted(contrast.differing)]
            visible = [fix for fix in fixes if not fix.difference.hidden]
            amounts = [fix for fix in visible if _is_of_an_amount(fix, contrast)]
            others = [fix for fix in visible if fix not in amounts]
            # People and units shape every calculation, so a fix with no edits always could.
            moved.update(
                output.key
                for output in outputs
                if any(not fix.edits or self._reads(output, fix.variables) for fix in others)
            )
            left = [output for output in outputs if output.key not in moved]
            if amounts and left:
                moved.update(self._moved_by(amounts, fixes, contrast, left))
        return tuple(output.key for output, _ in lucky if output.key in moved)

    def _moved_by(
        self,
        amounts: Sequence[Fix],
        fixes: Sequence[Fix],
        contrast: Contrast,
        outputs: Sequence[Output],
    ) -> Iterator[str]:
        """Those that change when all is set right but one amount, which is tried at each size.

        What the engine reads is no guide here: its formulas calculate every branch, so that the
        payroll tax reads interest income.
        """
        alignment = contrast.alignment
        trials = [fixes]
        for fix, size in itertools.product(amounts, _SIZES):
            edits = tuple(Edit(edit.place, {str(alignment.year): size}, size) for edit in fix.edits)
            trials.append([attrs.evolve(f, edits=edits) if f is fix else f for f in fixes])
        found = self._evaluator.evaluate(
            [set_right(alignment, trial) for trial in trials],
            sorted({output.variables[0] for output in outputs}),
        )
        for output in outputs:
            person = alignment.names[PEOPLE][output.person] if output.person else None
            right, *tried = (output.read(each.values, person) for each in found)
            known = [value for value in tried if value is not None]
            if right is None or not all(hits(v, right, binary=output.binary) for v in known):
                yield output.key

    def _reads(self, output: Output, variables: Collection[str]) -> bool:
        read = self._read.get(output.variables[0])
        return read is None or any(variable in read for variable in variables)

    @functools.cached_property
    def _read(self) -> dict[str, Collection[str]]:
        people = {output.variables[0]: output.person for output in self._household.outputs}
        results: Sequence[tuple[str, str | None]] = list(people.items())
        evaluator, true = self._evaluator, self._true
        if isinstance(evaluator, Deriving):
            derived = zip(people, evaluator.derive(true, results), strict=True)
            return {v: {step.variable for step in found.steps} for v, found in derived if found}
        if isinstance(evaluator, Tracing):
            return {v: {v, *evaluator.reads([true], [v])[0]} for v in people}
        return {}


def _is_of_an_amount(fix: Fix, contrast: Contrast) -> bool:
    values: list[object] = []
    for edit in fix.edits:
        row = contrast.alignment.entered[edit.place.table].get(edit.place.member, {})
        values += [*(edit.periods or {}).values(), *row.get(edit.place.variable, {}).values()]
    return bool(values) and all(type(value) in (int, float) for value in values)
