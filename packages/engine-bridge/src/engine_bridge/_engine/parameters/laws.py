"""Parameter trees with some values changed. Used only in the engine's processes.

Cloning the engine's tree takes seconds, and changing it in place would reach later calculations.
A changed tree therefore copies just the nodes above each changed parameter, and shares the rest.
"""

import functools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from copy import copy
from itertools import islice
from typing import Any

from engine_bridge._calls.problems import clip, suggest
from engine_bridge._calls.what_ifs import Law, LawChange

#: Each parameter's dated values, by its path.
Histories = Mapping[str, list[Any]]

_PART = re.compile(r"[^.\[]+|\[\d+\]")


def children(node: Any) -> Mapping[str, Any]:
    if "brackets" in vars(node) and "children" not in vars(node):
        return {f"[{index}]": bracket for index, bracket in enumerate(node.brackets)}
    found: Mapping[str, Any] = vars(node).get("children", {})
    return found


def is_leaf(node: Any) -> bool:
    return hasattr(type(node), "update")


def find(root: Any, path: str) -> Any:
    """Raises LookupError, with near names, if there is no such parameter or folder."""
    node, parts = root, _PART.findall(path)
    for part in parts or [path]:
        if part not in children(node):
            near = suggest(part, children(node))
            raise LookupError(f"unknown parameter '{clip(path)}', at '{clip(part)}'{near}")
        node = children(node)[part]
    return node


def find_leaf(root: Any, path: str) -> Any:
    """Raises LookupError unless the path is one parameter's."""
    if not is_leaf(node := find(root, path)):
        some = ", ".join(below for below, _ in islice(leaves(node, path), 3))
        raise LookupError(f"{clip(path)} holds several parameters, such as {some}")
    return node


def canonical(path: str) -> str:
    """The spelling that `leaves` gives, of a path that `find` accepts."""
    return ".".join(_PART.findall(path)).replace(".[", "[")


def leaves(node: Any, path: str) -> Iterator[tuple[str, Any]]:
    if is_leaf(node):
        yield path, node
    for name, child in children(node).items():
        yield from leaves(child, path + name if name[0] == "[" else f"{path}.{name}")


@functools.lru_cache(maxsize=1 << 15)
def lineage(path: str) -> tuple[str, ...]:
    """The path, and that of each folder or scale above it."""
    return tuple(path[: part.end()] for part in _PART.finditer(path))


def constant(parameter: Any, value: object) -> list[Any]:
    """A history that holds one value at every date."""
    blank = copy(parameter)
    blank.parent, blank.values_list = None, []
    blank.update(value=value)
    history: list[Any] = blank.values_list
    return history


def histories(system: Any, law: Law) -> Histories:
    return {path: past for change in law for path, past in _histories(system, change).items()}


# A table may have thousands of lines, and many what-ifs of many batches change it alike.
@functools.lru_cache(maxsize=2048)
def _histories(system: Any, change: LawChange) -> Histories:
    node = find(system.parameters, change.path)
    if change.year is not None:
        day = f"{change.year}-01-01"
        then = ((path, leaf, leaf(day)) for path, leaf in leaves(node, change.path))
        found = {path: constant(leaf, value) for path, leaf, value in then if value is not None}
        if not found:
            raise LookupError(f"{clip(change.path)} has no value in {change.year}")
        return found
    if change.value is None:
        plain = system.before_law if change.before_law else system.before_conventions
        if change.path in plain:
            return {change.path: plain[change.path].values_list}
        below = (f"{change.path}.", f"{change.path}[")
        return {path: plain[path].values_list for path in plain if path.startswith(below)}
    node = find_leaf(system.parameters, change.path)
    if any(isinstance(dated.value, list) for dated in node.values_list):
        raise LookupError(f"{clip(change.path)} is a list, and cannot take a number")
    return {change.path: constant(node, change.value)}


def changed_tree(root: Any, changes: Histories) -> Any:
    return _changed(root, [(_PART.findall(path), past) for path, past in changes.items()])


def _changed(node: Any, changes: list[tuple[list[str], list[Any]]]) -> Any:
    twin = object.__new__(type(node))
    vars(twin).update(vars(node), parent=None)
    if is_leaf(node):
        twin.values_list, twin.modified = changes[-1][1], True
        return twin
    below = defaultdict(list)
    for parts, past in changes:
        below[parts[0]].append((parts[1:], past))
    known = children(node)
    new = {name: _changed(known[name], some) for name, some in below.items()}
    if "children" not in vars(node):
        twin.brackets = list({**known, **new}.values())
        return twin
    twin.children, twin._at_instant_cache = {**known, **new}, {}
    vars(twin).update({name: new[name] for name in new if vars(node).get(name) is known[name]})
    return twin


def changed_system(system: Any, changes: Histories) -> Any:
    twin = copy(system)
    twin.parameters = changed_tree(system.parameters, changes)
    twin._parameters_at_instant_cache, twin.by_year = {}, {}
    return twin
