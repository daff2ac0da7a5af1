"""A true household on the engine."""

from collections.abc import Iterable, Sequence

from diagnose._differences.situations import normal_form, state_of
from diagnose._explanations.path import Path
from diagnose._protocols import Deriving, Evaluator, Household


class Truth:
    """A household as it truly is, which all models share. `paths` has each traced output's."""

    def __init__(self, household: Household, evaluator: Evaluator) -> None:
        self.household, self.evaluator = household, evaluator
        self.situation = normal_form(household.situation, household.year)
        self.outputs = {output.key: output for output in household.outputs}
        self.paths: dict[str, Path] = {}

    def trace(self, keys: Iterable[str]) -> None:
        """One trace serves any number of outputs, so give all that will be needed."""
        outputs = [self.outputs[key] for key in sorted(set(keys))]
        if outputs and isinstance(self.evaluator, Deriving):
            results = [(output.variables[0], output.person) for output in outputs]
            derived = zip(outputs, self.evaluator.derive(self.situation, results), strict=True)
            self.paths |= {o.key: Path(d, state_of(self.situation)) for o, d in derived if d}

    def values(self, keys: Sequence[str]) -> dict[str, float | None]:
        """Where a trace failed, the engine says when asked plainly whether it merely timed out."""
        outputs = [self.outputs[key] for key in keys]
        untraced = sorted({o.variables[0] for o in outputs if o.key not in self.paths})
        plain = self.evaluator.evaluate([self.situation], untraced)[0].values if untraced else {}
        return {
            o.key: o.read(self.paths[o.key].values if o.key in self.paths else plain, o.person)
            for o in outputs
        }
