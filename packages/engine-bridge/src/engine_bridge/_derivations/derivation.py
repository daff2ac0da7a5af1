"""Why the engine gives the value that it gives."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

import attrs

from engine_bridge._derivations.lines import Line, as_text
from engine_bridge._derivations.outline import outline
from engine_bridge._derivations.steps import Step, Threshold
from engine_bridge._derivations.wording import figure
from engine_bridge._doubts.finding import Doubt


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
    #: The likely other readings that would move the result. Only `Calculator.why` looks for them.
    doubts: tuple[Doubt, ...] = ()

    def lines(self, depth: int | None = None) -> tuple[Line, ...]:
        """The tree of what bears on the result: about one screen of it, or `depth` levels."""
        inputs = {each.input for each in self.doubts}
        tree = [_marked(line, inputs) for line in outline(self.steps, self.tests, depth)]
        return (*tree, *self._remarks())

    def _remarks(self) -> Iterator[Line]:
        others, result = defaultdict(list), self.steps[-1]
        for each in self.doubts:
            value = bool(each.alternative_value) if each.binary else each.alternative_value
            whose = each.variable.removeprefix(result.variable)
            others[each.text].append(figure(value, result.unit) + whose)
        for text, values in others.items():
            label = f"In doubt: {text} Another reading gives {' or '.join(dict.fromkeys(values))}."
            yield Line(kind="remark", depth=0, label=label)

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


def _marked(line: Line, doubted: Collection[str]) -> Line:
    is_assumed = line.kind == "step" and line.name in doubted
    if is_assumed and not any(note.startswith("given") for note in line.notes):
        notes = [note for note in line.notes if not note.startswith("default")]
        return attrs.evolve(line, notes=(*notes, "assumed"))
    return line
