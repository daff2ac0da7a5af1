"""A derivation as a tree that reads like a tax return.

Steps are opened in the order in which a reader would ask about them, until the screen is full:
large amounts before small ones, and for a zero or a no, the test that came nearest to passing.
"""

import heapq
import math
import textwrap
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Literal

import attrs

from engine_bridge._derivations.steps import Parameter, Step, Threshold
from engine_bridge._derivations.wording import MONEY, capitalized, figure

_SCREEN = 36
_MOST_ALTERNATIVES = 4
_MOST_PARAMETERS = 4
_MOST_NAMED = 6
_WIDEST_LABEL = 68
_WIDEST_CITATION = 48
_WIDTH = 120


@attrs.frozen(kw_only=True)
class Line:
    """One line of the tree. A test and a remark are sentences, in `label`, and have no value."""

    kind: Literal["step", "parameter", "test", "remark"]
    depth: int
    label: str
    value: str = ""
    #: Such as `given`, `assumed`, `convention`, or each person's share.
    notes: tuple[str, ...] = ()
    #: The step's key or the parameter's path.
    name: str | None = None
    citation: str | None = None
    url: str | None = None


@attrs.define(eq=False)
class _Branch:
    #: A step, then those beneath it that only hand the same value on.
    chain: list[Step]
    depth: int
    lowers: bool = False
    repeated: bool = False
    own_lines: list[Line] = attrs.field(factory=list)
    children: list["_Branch"] = attrs.field(factory=list)


def outline(
    steps: Sequence[Step], tests: Sequence[Threshold], member: str | None, depth: int | None
) -> tuple[Line, ...]:
    tree = _Tree(steps, tests, member, whole=depth is not None)
    root = tree.grow(math.inf if depth is None else depth, _SCREEN if depth is None else math.inf)
    lines = list(tree.lines(root, set()))
    return (*lines, *tree.remarks({line.name for line in lines}))


class _Tree:
    def __init__(
        self, steps: Sequence[Step], tests: Sequence[Threshold], member: str | None, *, whole: bool
    ) -> None:
        self._steps = {step.key: step for step in steps}
        self._result, self._tests, self._member, self._whole = steps[-1], tests, member, whole

    def grow(self, deepest: float, room: float) -> _Branch:
        root, order = _Branch(self._chain(self._result), 0), count()
        waiting, opened = [(0.0, next(order), root)], set()
        while waiting:
            cost, _, branch = heapq.heappop(waiting)
            step = branch.chain[-1]
            if step.key in opened or branch.depth >= deepest:
                continue
            own, below = list(self._own_lines(step, branch.depth + 1)), self._below(step)
            if len(own) + len(below) > room and branch is not root:
                continue
            room -= len(own) + len(below)
            opened.add(step.key)
            branch.own_lines = own
            for rank, each in enumerate(below):
                child = _Branch(self._chain(each), branch.depth + 1, each.key in step.lowering)
                branch.children.append(child)
                further = 1.0 if self._whole else self._cost(step, each, rank, below)
                if further < math.inf:
                    heapq.heappush(waiting, (cost + further, next(order), child))
        return root

    def _cost(self, parent: Step, step: Step, rank: int, siblings: list[Step]) -> float:
        if self._is_nothing(step):
            return 0.1 if rank == 0 and self._is_nothing(parent) else 2.5 + rank
        if self._is_yes(step):
            return 0.5 if self._is_yes(parent) else math.inf
        if not isinstance(self._values(step)[0], float) or step.unit not in (MONEY, "/1"):
            return math.inf
        largest = max(self._size(each) for each in siblings if each.unit == step.unit)
        return 1 + 2 * (1 - math.sqrt(self._size(step) / largest)) if largest else 1

    def _chain(self, step: Step) -> list[Step]:
        chain = [step]
        while len(below := self._below(chain[-1])) == 1 and below[0] not in chain:
            last, total = chain[-1], self._total(below[0])
            same = math.isclose(total, self._total(last), abs_tol=0.005) and total == total
            if not same or any(self._own_lines(last, 0)) or self._is_nothing(last):
                break
            chain.append(below[0])
        return chain

    def _below(self, step: Step) -> list[Step]:
        below = [self._steps[key] for key in step.bearing]
        if self._is_nothing(step):
            if step.unit == MONEY and not self._has_a_reason(step, set()):
                return []
            reasons = [
                each for each in below if each.unit != MONEY or self._has_a_reason(each, set())
            ]
            return below if self._whole else reasons[:_MOST_ALTERNATIVES]
        if self._whole or self._is_yes(step):
            return below
        # Who is the head, or that the state is this one, is no news beside an amount.
        return [each for each in below if not isinstance(self._values(each)[0], bool)]

    def _has_a_reason(self, step: Step, seen: set[str]) -> bool:
        """False for a zero that is only a sum of amounts that nobody has."""
        if step.unit != MONEY or not self._is_nothing(step):
            return True
        seen.add(step.key)
        below = (self._steps[key] for key in step.bearing if key not in seen)
        return any(self._has_a_reason(each, seen) for each in below)

    def _own_lines(self, step: Step, depth: int) -> Iterator[Line]:
        tests = [test for test in self._tests if test.step == step.key]
        for test in tests if self._whole else tests[:2]:
            yield Line(kind="test", depth=depth, label=test.sentence)
        limits = {test.against for test in tests}
        used = [each for each in step.parameters if each.bears or each.path in limits]
        yield from _parameter_lines(used, depth, whole=self._whole)

    def lines(self, branch: _Branch, shown: set[str]) -> Iterator[Line]:
        step, last = branch.chain[0], branch.chain[-1]
        notes = list(self._shares(last if len(step.values) == 1 else step))
        if last.source != "computed":
            notes.append(
                last.source if last.label == step.label else f"{last.source} as {last.label}"
            )
        year = "" if step.key == step.variable else f" in {step.period}"
        yield Line(
            kind="step",
            depth=branch.depth,
            label=(
                "less " + step.label
                if branch.lowers and step.unit == MONEY
                else capitalized(step.label)
            )
            + year,
            value=self._value(step),
            notes=tuple(notes),
            name=last.key if last.source == "assumed" else step.key,
        )
        shown.add(last.key)
        yield from (line for line in branch.own_lines if line.kind == "test")
        for child in branch.children:
            yield from self.lines(child, shown)
        yield from (line for line in branch.own_lines if line.kind != "test")

    def remarks(self, shown: set[str | None]) -> Iterator[Line]:
        """Conventions and assumptions that bear on the result from beneath the lines shown."""
        live = {key for step in self._steps.values() for key in step.bearing} | {self._result.key}
        steps = [step for step in self._steps.values() if step.key in live]
        conventions = [
            f"{each.label} ({figure(each.value, each.unit)})"
            for step in steps
            for each in step.parameters
            if each.convention and each.bears and each.path not in shown
        ]
        assumed = [
            f"{step.label} ({self._value(step)})"
            for step in steps
            if step.source == "assumed" and step.key not in shown and not self._is_nothing(step)
        ]
        for opening, names in (("Also set by conventions", conventions), ("Also assumed", assumed)):
            if names := list(dict.fromkeys(names)):
                more = f"; and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
                yield Line(
                    kind="remark",
                    depth=0,
                    label=f"{opening}: {'; '.join(names[:_MOST_NAMED])}{more}.",
                )

    def _shares(self, step: Step) -> Iterator[str]:
        values = {name: value for name, value in step.values.items() if value}
        if len(self._values(step)) > 1 and step.unit == MONEY and values:
            if len(values) == 1:
                yield next(iter(values))
            else:
                yield ", ".join(f"{name} {figure(value, MONEY)}" for name, value in values.items())
        if step.monthly and step.unit == MONEY and not self._is_nothing(step):
            chosen = [step.months[name] for name in self._members(step)]
            months = [figure(math.fsum(month), MONEY) for month in zip(*chosen, strict=True)]
            yield f"{' then '.join(dict.fromkeys(months))} a month"

    def _value(self, step: Step) -> str:
        if step.unit == MONEY:
            return figure(self._total(step), MONEY)
        months = (month for name in self._members(step) for month in step.months.get(name, ()))
        if (
            len(self._members(step)) == 1
            and step.monthly
            and not isinstance(self._values(step)[0], float)
        ):
            return " then ".join(dict.fromkeys(figure(month, step.unit) for month in months))
        values = [figure(value, step.unit) for value in self._values(step)]
        return values[0] if len(set(values)) == 1 else ", ".join(values)

    def _members(self, step: Step) -> list[str]:
        return (
            [self._member]
            if self._member in step.values and step.entity == "person" and self._member
            else list(step.values)
        )

    def _values(self, step: Step) -> list[object]:
        return [step.values[name] for name in self._members(step)]

    def _total(self, step: Step) -> float:
        values = self._values(step)
        return math.fsum(v if isinstance(v, int | float) else math.nan for v in values)

    def _size(self, step: Step) -> float:
        return abs(self._total(step))

    def _is_nothing(self, step: Step) -> bool:
        months = [month for name in self._members(step) for month in step.months.get(name, ())]
        return all(value in (0, "NONE") for value in (*self._values(step), *months))

    def _is_yes(self, step: Step) -> bool:
        is_choice = isinstance(self._values(step)[0], bool | str)
        return is_choice and not self._is_nothing(step)


def _parameter_lines(used: list[Parameter], depth: int, *, whole: bool) -> Iterator[Line]:
    shown = used if whole or len(used) <= _MOST_PARAMETERS else used[:_MOST_PARAMETERS]
    for each in shown:
        yield Line(
            kind="parameter",
            depth=depth,
            label=capitalized(each.label),
            value=figure(each.value, each.unit),
            notes=("convention",) if each.convention else (),
            name=each.path,
            citation=each.citation,
            url=each.url,
        )
    if len(shown) < len(used):
        yield Line(kind="remark", depth=depth, label=f"§ and {len(used) - len(shown)} more")


def as_text(lines: Sequence[Line]) -> str:
    labels = [
        "  " * line.depth + ("§ " if line.kind == "parameter" else "") + line.label
        for line in lines
    ]
    columns = [(label, line) for label, line in zip(labels, lines, strict=True) if line.value]
    left = min(_WIDEST_LABEL, max(len(label) for label, _ in columns))
    right = max(len(line.value) for _, line in columns if len(line.value) < 16 or line is lines[0])
    text = []
    for label, line in zip(labels, lines, strict=True):
        if not line.value:
            text += textwrap.wrap(label, _WIDTH, subsequent_indent="  " * (line.depth + 1))
            continue
        citation = (
            [textwrap.shorten(line.citation, _WIDEST_CITATION, placeholder="…")]
            if line.citation
            else []
        )
        notes = "; ".join([*line.notes, *citation])
        text.append(f"{label} {line.value:>{max(0, left + right - len(label))}}  {notes}".rstrip())
    return "\n".join(text)
