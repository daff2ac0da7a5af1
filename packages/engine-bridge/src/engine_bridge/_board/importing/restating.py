"""A Python reform restated as conventions, by comparing the engine before and after it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta
from itertools import groupby
from typing import Any

from engine_bridge._board.reading.provenance import Conventions
from engine_bridge._calculator import Calculator
from engine_bridge._engine.loading import apply_conventions, apply_reform, split_reform
from engine_bridge._engine.packing import history
from engine_bridge._errors import BoardError

Timeline = Sequence[tuple[str, Any]]

# Conventions need both ends of a period, where the engine has "always" and "from now on".
_FIRST_DAY, _LAST_DAY = "1900-01-01", "2999-12-31"
_EXAMPLES = 3


def restate_reform(reform: str, conventions: Mapping[str, Any]) -> Conventions:
    """Conventions that have the effect of `conventions` followed by `reform`."""
    path, name = split_reform(reform)
    # The comparison changes the worker's engine, so this calculator serves nothing else.
    with Calculator(workers=1) as calculator:
        restated, beyond = calculator._in_engine(compare, f"{path}:{name}", conventions)
    if beyond:
        more = f", and {len(beyond) - _EXAMPLES} more" if len(beyond) > _EXAMPLES else ""
        raise BoardError(
            f"The reform {reform} does more than set parameter values, so conventions.json "
            f"cannot state it: it {', '.join(beyond[:_EXAMPLES])}{more}. Import without "
            "--reform, and give --reform to each command that uses the board."
        )
    return restated


def compare(
    system: Any, reform: str, conventions: Mapping[str, Any]
) -> tuple[Conventions, list[str]]:
    """Apply the reform. Return the values that changed, and whatever else it did."""
    old_values, old_parts = _read_law(system)
    apply_conventions(system, conventions)
    apply_reform(system, reform)
    values, parts = _read_law(system)
    beyond = [f"adds the {name}" for name in sorted(parts.keys() - old_parts.keys())]
    for name in sorted(old_parts):
        if parts.get(name) != old_parts[name]:
            beyond.append(f"{'changes' if name in parts else 'removes'} the {name}")
    restated: Conventions = {}
    for path in sorted(old_values.keys() & values.keys()):
        if old_values[path] != values[path] and (spans := _spans(old_values[path], values[path])):
            restated[path] = spans
            if None in spans.values():
                beyond.append(f"leaves the parameter {path} without a value")
    return restated, beyond


def _read_law(system: Any) -> tuple[dict[str, Timeline], dict[str, object]]:
    """Each parameter's values, and all else that a reform could change, by what it is called."""
    nodes = dict(walk_parameters(system.parameters))
    # A scale's `type` decides how its brackets are applied; no other metadata is read then.
    parts: dict[str, object] = {
        f"parameter {path}": (type(node), node.metadata.get("type")) for path, node in nodes.items()
    }
    for name, variable in system.variables.items():
        parts[f"variable {name}"] = variable, {k: _held(v) for k, v in vars(variable).items()}
    return {path: history(node) for path, node in nodes.items() if hasattr(node, "update")}, parts


def _held(value: Any) -> Any:
    """A value that a change in place, to formulas or `adds` say, cannot reach."""
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if isinstance(value, list) else value


def walk_parameters(node: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each node by the path that finds it, which a copied node's own name need not be."""
    yield path, node
    # A node's children are its attributes too, and some are named "brackets".
    brackets = vars(node).get("brackets")
    for index, bracket in enumerate(brackets if isinstance(brackets, list) else ()):
        yield from walk_parameters(bracket, f"{path}[{index}]")
    for name, child in vars(node).get("children", {}).items():
        yield from walk_parameters(child, f"{path}.{name}" if path else name)


def _spans(before: Timeline, after: Timeline) -> dict[str, Any]:
    """`{"start.end": value}` for each stretch in which the value differs."""

    def change(day: str) -> list[Any]:
        value = _value_on(after, day)
        return [] if value == _value_on(before, day) else [value]

    days = sorted({max(_day(instant), _FIRST_DAY) for instant, _ in (*before, *after)})
    runs = groupby((day for day in days if day <= _LAST_DAY), change)
    starts = {next(run): changed for changed, run in runs}
    ends = [str(date.fromisoformat(start) - timedelta(days=1)) for start in starts][1:]
    spans = zip(starts, [*ends, _LAST_DAY], strict=True)
    return {f"{start}.{end}": _as_json(*starts[start]) for start, end in spans if starts[start]}


def _day(instant: str) -> str:
    return f"{instant}-01-01"[:10]


def _value_on(timeline: Timeline, day: str) -> Any:
    """The value in force on that day. A timeline has its latest value first."""
    return next((value for instant, value in timeline if _day(instant) <= day), None)


def _as_json(value: Any) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(float(value))
    return value.tolist() if hasattr(value, "tolist") else value
