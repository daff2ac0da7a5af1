"""The lines of a derivation's tree, and their layout as text."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import attrs

from engine_bridge._derivations.steps import Parameter, Step
from engine_bridge._derivations.wording import MONEY, capitalized, figure

_WIDEST_LABEL = 64
_WIDEST_VALUE = 14
_WIDTH = 120
_SHORTEST_NOTES = 24


@attrs.frozen(kw_only=True)
class Line:
    """One line of the tree. A test and a remark are sentences, in `label`, and have no value."""

    kind: Literal["step", "parameter", "test", "remark"]
    depth: int
    label: str
    value: str = ""
    #: Such as `given`, `default`, `assumed`, `convention`, or each person's share.
    notes: tuple[str, ...] = ()
    #: The step's key or the parameter's path.
    name: str | None = None
    citation: str | None = None
    url: str | None = None


def own_values(step: Step) -> dict[str, Any]:
    """The values that bear on the result."""
    return step.values if step.about is None else {step.about: step.values[step.about]}


def total(step: Step) -> float:
    values = own_values(step).values()
    return math.fsum(each if isinstance(each, int | float) else math.nan for each in values)


def step_line(chain: Sequence[Step], depth: int, *, lowers: bool) -> Line:
    """One line for a step and those beneath it that only hand the same value on."""
    first, last = chain[0], chain[-1]
    named = first
    for step in chain if depth and not first.lacking else ():
        # The engine's longer names are for variants and stages that make no difference here.
        named = step if step.variable in named.variable else named
    notes = list(_shares(last if len(first.values) == 1 else first))
    notes += _months(next((step for step in chain if step.monthly), first))
    is_same = named.label.lower() in last.label.lower()
    if last.source != "computed":
        source = "given" if last.source == "given" else "default"
        notes.append(source if is_same else f"{source} as {last.label}")
    elif not is_same and first.unit == MONEY and not first.lacking:
        notes.append(f"= {last.label}")
    label = f"less {named.label}" if lowers and first.unit == MONEY else capitalized(named.label)
    return Line(
        kind="step",
        depth=depth,
        label=label if first.key == first.variable else f"{label} in {first.period}",
        value=value_of(first),
        notes=tuple(notes),
        name=last.key if last.source == "assumed" else named.key,
    )


def parameter_line(parameter: Parameter, depth: int) -> Line:
    marks = {"convention": parameter.convention, "projected": parameter.projected}
    return Line(
        kind="parameter",
        depth=depth,
        label=capitalized(parameter.label),
        value=figure(parameter.value, parameter.unit),
        notes=tuple(mark for mark, holds in marks.items() if holds),
        name=parameter.path,
        citation=parameter.citation,
        url=parameter.url,
    )


def value_of(step: Step) -> str:
    values = own_values(step)
    if step.unit == MONEY:
        return figure(total(step), MONEY)
    if len(values) == 1 and step.monthly and not isinstance(next(iter(values.values())), float):
        months = step.months[next(iter(values))]
        return " then ".join(dict.fromkeys(figure(month, step.unit) for month in months))
    shown = [figure(value, step.unit) for value in values.values()]
    return shown[0] if len(set(shown)) == 1 else ", ".join(shown)


def as_text(lines: Sequence[Line]) -> str:
    labels = ["  " * ln.depth + ("§ " if ln.kind == "parameter" else "") + ln.label for ln in lines]
    columns = [(label, line.value) for label, line in zip(labels, lines, strict=True) if line.value]
    left = min(_WIDEST_LABEL, max(len(label) for label, _ in columns))
    right = min(_WIDEST_VALUE, max(len(value) for _, value in columns))
    text = []
    for label, line in zip(labels, lines, strict=True):
        under = "  " * (line.depth + 2)
        if not line.value:
            text += textwrap.wrap(label, _WIDTH, subsequent_indent=under)
            continue
        *above, label = textwrap.wrap(label, max(left, len(under) + 20), subsequent_indent=under)
        row = f"{label} {line.value:>{max(0, left + right - len(label))}}  " + "; ".join(line.notes)
        if line.citation:
            row += "; " if line.notes else ""
            room = max(_SHORTEST_NOTES, _WIDTH - len(row))
            row += line.citation if len(line.citation) <= room else line.citation[: room - 1] + "…"
        text += [*above, row.rstrip()]
    return "\n".join(text)


def _shares(step: Step) -> Iterator[str]:
    values = own_values(step)
    held = {name: value for name, value in values.items() if value}
    if len(values) > 1 and step.unit == MONEY and len(held) == 1:
        yield next(iter(held))
    elif len(values) > 1 and step.unit == MONEY and held:
        yield ", ".join(f"{name} {figure(value, MONEY)}" for name, value in held.items())


def _months(step: Step) -> Iterator[str]:
    if step.monthly and step.unit == MONEY and total(step):
        by_member = [step.months[name] for name in own_values(step)]
        months = [figure(math.fsum(month), MONEY) for month in zip(*by_member, strict=True)]
        if set(months) != {value_of(step)}:
            yield f"{' then '.join(dict.fromkeys(months))} a month"
