"""What the engine gives when sets of differences are set right."""

from collections.abc import Iterable, Mapping, Sequence

import attrs

from diagnose._differences.contrast import Contrast
from diagnose._differences.equivalence import is_computed
from diagnose._differences.situations import PEOPLE
from diagnose._protocols import Evaluator, Output, Tracing
from diagnose._repairs.subsets import Names


@attrs.frozen
class _Outcome:
    values: Mapping[str, float | None]
    strayed: Names
    failed: frozenset[str]


class Counterfactuals:
    """The variants of one situation. All its missed outputs are asked at once, and in batches."""

    def __init__(self, contrast: Contrast, outputs: Sequence[Output], evaluator: Evaluator) -> None:
        self.contrast = contrast
        self._outputs, self._evaluator = outputs, evaluator
        watched = (contrast.fixes[name].variables for name in contrast.watched)
        self._variables = sorted({output.variables[0] for output in outputs}.union(*watched))
        self._outcomes: dict[Names, _Outcome] = {}
        self._reads: dict[tuple[str, Names], frozenset[str]] = {}

    def values(self, output: Output, sets: Iterable[Names]) -> dict[Names, float | None]:
        """The output with each set of differences set right; None where it has no value."""
        sets = list(dict.fromkeys(sets))
        if new := [names for names in sets if names not in self._outcomes]:
            self._evaluate(new)
        return {names: self._outcomes[names].values[output.key] for names in sets}

    def _evaluate(self, sets: Sequence[Names]) -> None:
        situations = [self.contrast.situation(names) for names in sets]
        evaluations = self._evaluator.evaluate(situations, self._variables)
        for names, situation, evaluation in zip(sets, situations, evaluations, strict=True):
            values, failed = {}, set()
            for output in self._outputs:
                person = self.contrast.alignment.name_of(output.person)
                values[output.key] = output.read(evaluation.values, person)
                if values[output.key] is None and (person is None or person in situation[PEOPLE]):
                    failed.add(output.key)
            strayed = self.contrast.strayed(situation, evaluation.values)
            self._outcomes[names] = _Outcome(
                values, strayed if evaluation.values else frozenset(), frozenset(failed)
            )

    def strayed(self, sets: Iterable[Names]) -> Names:
        """The dormant places that lost their true value in any of these evaluated sets."""
        return frozenset().union(*(self._outcomes[names].strayed for names in sets))

    def failed(self, output: Output, sets: Iterable[Names]) -> bool:
        """Whether the engine failed on any of these evaluated sets."""
        return any(output.key in self._outcomes[names].failed for names in sets)

    def read(self, output: Output, sets: Iterable[Names], among: Names) -> Names:
        """Those of `among` that the engine may read for the output, in any of these situations."""
        if not isinstance(self._evaluator, Tracing):
            return among
        variable, sets = output.variables[0], list(sets)
        if new := [names for names in sets if (variable, names) not in self._reads]:
            found = self._evaluator.reads([self.contrast.situation(n) for n in new], [variable])
            for names, read in zip(new, found, strict=True):
                self._reads[variable, names] = frozenset(read)
        seen = {variable}.union(*{self._reads[variable, names] for names in sets})
        fixes = self.contrast.fixes
        # People and units shape every calculation, so a structural difference always counts.
        return frozenset(n for n in among if not fixes[n].edits or fixes[n].variables & seen)

    def computed(self, names: Names) -> int:
        """How many computed variables these differences set or unset."""
        fixes = [self.contrast.fixes[name] for name in names]
        toggled = (fix.variables for fix in fixes if fix.difference.kind != "wrong_value")
        return sum(is_computed(self._evaluator, v) for v in frozenset().union(*toggled))
