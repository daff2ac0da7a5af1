"""Right answers that came from a household which the model entered wrongly."""

import functools
from collections.abc import Collection, Sequence

from diagnose._differences.comparison import Comparison
from diagnose._differences.situations import normal_form
from diagnose._protocols import Deriving, Evaluator, Household, Output, Tracing


class Luck:
    """One for each household, since what an output reads there is the same for every model."""

    def __init__(self, household: Household, evaluator: Evaluator) -> None:
        self._household, self._evaluator = household, evaluator
        self._true = normal_form(household.situation, household.year)

    def exposed(self, lucky: Sequence[tuple[Output, Comparison]]) -> tuple[str, ...]:
        """The outputs that a difference of the model's could have moved.

        An input that the engine never reads for an output, on the true household, cannot change
        it whatever its value. People and units shape every calculation, so those always could.
        """
        return tuple(
            output.key
            for output, comparison in lucky
            if any(
                not fix.edits or self._reads(output, fix.variables)
                for fix in (comparison.fixes[name] for name in comparison.differing)
                if not fix.difference.hidden
            )
        )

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
