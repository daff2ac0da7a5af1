"""Right answers that came from a household which the model entered wrongly."""

import itertools
from collections.abc import Collection, Iterator, Sequence

import attrs

from diagnose._differences.contrast import Contrast
from diagnose._differences.differences import Edit, Fix, set_right
from diagnose._differences.situations import PEOPLE, normal_form
from diagnose._explanations.path import Path
from diagnose._protocols import Deriving, Evaluator, Household, Output, Step, Tracing, Values
from diagnose._scores.hits import hits

_SIZES = (0, 10, 100, 1_000, 10_000, 100_000, 1_000_000)


class Luck:
    """One for each household, since what an output reads there is the same for every model."""

    def __init__(self, household: Household, evaluator: Evaluator) -> None:
        self._household, self._evaluator = household, evaluator
        self._true = normal_form(household.situation, household.year)
        self._paths: dict[str, Path | None] = {}

    def exposed(self, lucky: Sequence[tuple[Output, Contrast]]) -> tuple[str, ...]:
        """The outputs that a difference of the model's could have moved."""
        moved: set[str] = set()
        for contrast in {id(contrast): contrast for _, contrast in lucky}.values():
            outputs = [output for output, own in lucky if own is contrast]
            fixes = [contrast.fixes[name] for name in sorted(contrast.differing)]
            visible = [fix for fix in fixes if not fix.difference.hidden]
            amounts = [fix for fix in visible if _is_of_an_amount(fix, contrast)]
            others = [fix for fix in visible if fix not in amounts]
            if others:
                moved.update(self._reached_by(others, fixes, contrast, outputs))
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

    def _reached_by(
        self,
        others: Sequence[Fix],
        fixes: Sequence[Fix],
        contrast: Contrast,
        outputs: Sequence[Output],
    ) -> Iterator[str]:
        """Those with a deciding step that has another value while `others` are left wrong.

        People and units shape every calculation, but a child who is left out reaches no step of a
        parent's payroll tax. An engine that does not derive can say only what it reads.
        """
        deciding = self._deciding(outputs)
        derived = [output for output in outputs if output.key in deciding]
        for output in (each for each in outputs if each not in derived):
            if any(not fix.edits or self._reads(output, fix.variables) for fix in others):
                yield output.key
        if not derived:
            return
        alignment = contrast.alignment
        trials = fixes, [fix for fix in fixes if fix not in others]
        right, wrong = self._evaluator.evaluate(
            [set_right(alignment, trial) for trial in trials],
            sorted({step.variable for steps in deciding.values() for step in steps}),
        )
        for output in derived:
            person = alignment.names[PEOPLE][output.person] if output.person else None
            steps = deciding[output.key]
            if any(_own(s, right.values, person) != _own(s, wrong.values, person) for s in steps):
                yield output.key

    def _reads(self, output: Output, variables: Collection[str]) -> bool:
        if not isinstance(self._evaluator, Tracing):
            return True
        result = output.variables[0]
        return not {result, *self._evaluator.reads([self._true], [result])[0]}.isdisjoint(variables)

    def _deciding(self, outputs: Sequence[Output]) -> dict[str, list[Step]]:
        """By output, the steps that decide it in the true household."""
        new = [output for output in outputs if output.key not in self._paths]
        if new and isinstance(self._evaluator, Deriving):
            derived = self._evaluator.derive(self._true, [(o.variables[0], o.person) for o in new])
            self._paths |= {
                o.key: Path(d) if d else None for o, d in zip(new, derived, strict=True)
            }
        paths = ((output.key, self._paths.get(output.key)) for output in outputs)
        return {key: [path.result, *path.deciding(path.result.key)] for key, path in paths if path}


def _own(step: Step, values: Values, person: str | None) -> object:
    """What of a step concerns the person or the units. Other people reach those only in sums."""
    held = values.get(step.variable) or {}
    return held.get(person or "") if step.entity == "person" else sorted(map(str, held.values()))


def _is_of_an_amount(fix: Fix, contrast: Contrast) -> bool:
    values: list[object] = []
    for edit in fix.edits:
        row = contrast.alignment.entered[edit.place.table].get(edit.place.member, {})
        values += [*(edit.periods or {}).values(), *row.get(edit.place.variable, {}).values()]
    return bool(values) and all(type(value) in (int, float) for value in values)
