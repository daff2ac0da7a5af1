"""A parameter's table, label and unit, from the engine's own objects. It imports no engine."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from engine_bridge._derivations.wording import MONEY, evident_unit


def _above(node: Any) -> Iterator[Any]:
    while node is not None:
        yield node
        node = node.parent


def inherited(leaf: Any, field: str) -> Any:
    return next((n.metadata[field] for n in _above(leaf) if n.metadata.get(field)), None)


def file_top(leaf: Any) -> Any:
    """The top of the file that holds the parameter."""
    files = [node for node in _above(leaf) if str(node.file_path).endswith(".yaml")]
    return files[-1] if files else leaf


def titled(leaf: Any) -> Any:
    """The parameter's table: the top of its file or, if that has no label, a part that has."""
    top = file_top(leaf)
    within = [top, *reversed(list(takewhile(lambda node: node is not top, _above(leaf))))]
    return next((node for node in within if node.metadata.get("label")), top)


def unit_of(leaf: Any, path: str, value: float) -> str | None:
    """A scale gives the units of its brackets' thresholds, rates and amounts."""
    of_scale = inherited(leaf, f"{path.rpartition('].')[2]}_unit") if "]." in path else None
    unit = leaf.metadata.get("unit") or of_scale or inherited(leaf, "unit")
    return evident_unit(path, MONEY if unit == "currency_USD" else unit, value)


def label_of(leaf: Any, path: str) -> str:
    """The label of the parameter's table, and its line there."""
    top = titled(leaf)
    label = str(top.metadata.get("label") or " ".join(top.name.split(".")[-2:]))
    line = re.sub(r"\[(\d+)\]", lambda at: f".bracket {int(at[1]) + 1}", path[len(top.name) :])
    words = [part if len(part) == 2 else part.lower() for part in line.split(".") if part]
    return ", ".join([label, *words]).replace("_", " ")
