"""Why the engine gives the value that it gives."""

import json
from typing import Any

import attrs

from engine_bridge._derivations.lines import Line, as_text
from engine_bridge._derivations.outline import outline
from engine_bridge._derivations.steps import Step, Threshold


@attrs.frozen(kw_only=True)
class Derivation:
    """Every step on the way to one result. Get one from `Calculator.why` or `Calculator.derive`."""

    #: The person whom the result is about, if it is about one.
    member: str | None
    state: str
    #: Each step comes after those that it needs, and the result is last. Steps that give zero are
    #: among them; those of other states are not.
    steps: tuple[Step, ...]
    #: The tests on the way to the result. For a zero or a no, the one nearest to passing is first.
    tests: tuple[Threshold, ...]

    def lines(self, depth: int | None = None) -> tuple[Line, ...]:
        """The tree of what bears on the result: about one screen of it, or `depth` levels."""
        return outline(self.steps, self.tests, depth)

    def text(self, depth: int | None = None) -> str:
        """`lines`, laid out in columns."""
        return as_text(self.lines(depth))

    def to_json(self, depth: int | None = None) -> dict[str, Any]:
        """`lines`, `tests`, and the `steps` that bear on the result. Infinity is null."""
        live = {self.steps[-1].key, *(key for step in self.steps for key in step.bearing)}
        content = {
            "member": self.member,
            "state": self.state,
            "lines": [attrs.asdict(line) for line in self.lines(depth)],
            "tests": [attrs.asdict(test) for test in self.tests],
            "steps": [attrs.asdict(step) for step in self.steps if step.key in live],
        }
        plain: dict[str, Any] = json.loads(json.dumps(content), parse_constant=lambda _: None)
        return plain
