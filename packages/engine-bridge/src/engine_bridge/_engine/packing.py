"""A parameter's history, packed so that it costs next to nothing to load, hold or look up.

The engine keeps an object for each dated value, millions in all, since it extends each series to
2100. A packed parameter holds its dates, which it shares with others, and two strings of bytes.
It becomes an ordinary one if anything asks for its `values_list`, which calculating does not.
"""

import pickle
import zlib
from functools import cache, cached_property
from typing import Any, NamedTuple


class Packed(NamedTuple):
    #: Latest first, as the engine keeps them.
    dates: tuple[str, ...]
    values: bytes
    #: Every field of each dated value, compressed.
    fields: bytes


def packed(parameter: Any) -> Packed | None:
    return None if "values_list" in vars(parameter) else parameter._packed


def dates_and_values(parameter: Any) -> tuple[tuple[str, ...], bytes]:
    if already := packed(parameter):
        return already.dates, already.values
    dates = tuple([value.instant_str for value in parameter.values_list])
    return _shared(dates), pickle.dumps([value.value for value in parameter.values_list])


def pack(parameter: Any) -> Packed:
    fields = zlib.compress(pickle.dumps(history(parameter)), 1)
    return Packed(*dates_and_values(parameter), fields)


def history(parameter: Any) -> list[dict[str, Any]]:
    """The fields of each of a parameter's dated values, leaving a packed parameter packed."""
    if already := packed(parameter):
        fields: list[dict[str, Any]] = pickle.loads(zlib.decompress(already.fields))
        return fields
    return [vars(value) for value in parameter.values_list]


def allow_packed_parameters() -> None:
    """Teaches core's `Parameter` to do without its `values_list`."""
    from policyengine_core.parameters import Parameter, ParameterAtInstant

    look_up, clone = Parameter._get_at_instant, Parameter.clone

    def unpack(parameter: Any) -> list[Any]:
        values = []
        for fields in history(parameter):
            values.append(object.__new__(ParameterAtInstant))
            values[-1].__dict__ = fields
        return values

    def value_on(parameter: Any, date: str) -> Any:
        if "values_list" in vars(parameter):
            return look_up(parameter, date)
        dates, values, _ = parameter._packed
        latest = _first_reached(dates, date)
        return None if latest is None else pickle.loads(values)[latest]

    def packed_clone(parameter: Any) -> Any:
        if "values_list" in vars(parameter):
            return clone(parameter)
        twin = object.__new__(Parameter)
        vars(twin).update(vars(parameter), parent=None, metadata=dict(parameter.metadata))
        return twin

    Parameter.clone = packed_clone
    Parameter.values_list = cached_property(unpack)
    Parameter.values_list.__set_name__(Parameter, "values_list")
    Parameter._get_at_instant = value_on


@cache
def _first_reached(dates: tuple[str, ...], date: str) -> int | None:
    return next((place for place, start in enumerate(dates) if start <= date), None)


@cache
def _shared(dates: tuple[str, ...]) -> tuple[str, ...]:
    return dates
