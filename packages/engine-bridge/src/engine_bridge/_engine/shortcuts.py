"""Spares the engine work that it would only repeat. No shortcut changes a value.

Each is for one function of the engine, whose source was read. A release that has changed that
function, or lacks it, goes without the shortcut.
"""

from collections.abc import Callable
from typing import Any

from engine_bridge._engine.code import source_hash
from engine_bridge._engine.packing import dates_of

_Function = Callable[..., Any]
_READ = {
    "uprate_parameter": "bfcc12dd51c4dcf0",
    "get_average_for_12_months_ending_august": "67f72dafa1ea316f",
    "VectorialParameterNodeAtInstant.__getitem__": "eeccdb6e8fce3e69",
    "ParameterNode._get_at_instant": "7369ddddb135243d",
    "first_county_in_state.formula": "e60402360377734e",
}
# A folder with this many entries is a table by state, county or region.
_LONG_TABLE = 20


def was_read(function: Any) -> bool:
    name = getattr(function, "__qualname__", "")
    return name in _READ and source_hash(function) == _READ[name]


def uprating_alike_once(uprate: _Function) -> _Function:
    """Amounts that stand at one value on one date, under one index and rounding, grow alike."""
    from policyengine_core.parameters import ParameterAtInstant

    projections: dict[str, list[Any]] = {}

    def uprate_or_copy(parameter: Any, root: Any, paths: dict[int, str]) -> None:
        rule, history = parameter.metadata["uprating"], parameter.values_list
        rule = {"parameter": rule} if isinstance(rule, str) else rule
        latest: Any = history[0] if history else None
        # Any other rule reads more of the history, and a copied folder has indexes of its own.
        is_plain = rule.keys() <= {"parameter", "rounding"} and rule["parameter"] != "self"
        is_in_place = paths.get(id(parameter), parameter.name) == parameter.name
        is_written = type(latest) is ParameterAtInstant and latest.value is not None
        if not (is_plain and is_in_place and is_written):
            uprate(parameter, root, paths)
        elif (key := repr((rule, latest))) in projections:
            history[:0] = projections[key]
            parameter.parent.clear_parent_cache()
        else:
            written = len(history)
            uprate(parameter, root, paths)
            projections[key] = history[:-written]

    return uprate_or_copy


def separate_projections(parameters: Any) -> None:
    """Gives each parameter its own projected values, for code that may edit them in place."""
    from policyengine_core.parameters import ParameterAtInstant

    for parameter in parameters.get_descendants():
        history = vars(parameter).get("values_list", [])
        for place, dated in enumerate(history):
            # A projection is of a subclass, and is named for the parameter that it was made for.
            if type(dated) is not ParameterAtInstant and dated.name != parameter.name:
                history[place] = dated.clone()
                history[place].name = parameter.name


def averaging_once(average: _Function) -> _Function:
    """The engine works out the same average of prices thousands of times."""
    known: dict[tuple[int, int, int], tuple[float, object]] = {}

    def remembered(index: Any, year: int) -> float:
        # A change to a parameter replaces its list or adds to it. Holding a list keeps its id.
        key = id(index.values_list), len(index.values_list), year
        if key not in known:
            known[key] = average(index, year), index.values_list
        return known[key][0]

    return remembered


def shorten_calculations(system: Any) -> None:
    from policyengine_core.parameters import ParameterNode
    from policyengine_core.parameters import VectorialParameterNodeAtInstant as Table

    if was_read(ParameterNode._get_at_instant):
        ParameterNode._get_at_instant = _once_a_year(ParameterNode._get_at_instant)
    if was_read(Table.__getitem__):
        Table.__getitem__ = _on_a_plain_array(Table.__getitem__)
    variable = system.variables.get("first_county_in_state")
    if variable and was_read(formula := variable.get_formula()):
        _keep_first_counties(formula)


def _once_a_year(at_instant: _Function) -> _Function:
    """A table that is steady through a year is built for January, and not for each month again."""

    def at_instant_or_january(folder: Any, day: str) -> Any:
        year, january = day[:4], f"{day[:4]}-01-01"
        is_table = len(folder.children) >= _LONG_TABLE
        if is_table and day != january and year.isdigit() and _is_steady(folder, year):
            day = january
        return at_instant(folder, day)

    return at_instant_or_january


def _is_steady(node: Any, year: str) -> bool:
    if hasattr(type(node), "update"):
        return not any(day[:4] == year and day[4:] != "-01-01" for day in dates_of(node))
    if "children" not in vars(node):
        return all(_is_steady(bracket, year) for bracket in node.brackets)
    # The engine empties this whenever anything beneath the folder changes.
    known = node._at_instant_cache
    if (question := f"steady in {year}") not in known:
        known[question] = all(_is_steady(child, year) for child in node.children.values())
    return bool(known[question])


def _on_a_plain_array(look_up: _Function) -> _Function:
    """A look-up by an array of keys takes out each line of a table, which is slow in a recarray."""
    import numpy as np

    def quickly(table: Any, key: Any) -> Any:
        if isinstance(key, str):
            return look_up(table, key)
        vector, table.vector = table.vector, table.vector.view(np.ndarray)
        try:
            return look_up(table, key)
        finally:
            table.vector = vector

    return quickly


def _keep_first_counties(formula: Any) -> None:
    """The formula searches all counties for each state's first, so it is left only those."""
    names = formula.__globals__
    every_state = [state.value for state in names["StateCode"]]

    class FirstCounties(list[Any]):
        UNKNOWN = names["County"].UNKNOWN

    names["County"] = FirstCounties(formula(lambda *_: every_state, None, None))
