"""A parameter's history, packed so that it costs next to nothing to load, hold or look up.

The engine keeps an object for each dated value, millions in all, since it extends each series to
2100. A packed parameter holds its dates, which it shares with others, and a string of bytes.
It becomes an ordinary one if anything asks for its `values_list`, which calculating does not.
"""

import copyreg
import io
import pickle
from collections.abc import Callable
from functools import cache, cached_property
from types import MappingProxyType
from typing import Any

#: The dates, latest first as the engine keeps them, and a pickle of the values.
Packed = tuple[tuple[str, ...], bytes]


def pack(parameter: Any) -> Packed:
    """A parameter's history. A packed parameter is left packed."""
    if "values_list" not in vars(parameter):
        packed: Packed = parameter._packed
        return packed
    values = [each.value for each in parameter.values_list]
    return _shared(dates_of(parameter)), pickle.dumps(values)


def dates_of(parameter: Any) -> tuple[str, ...]:
    if "values_list" not in vars(parameter):
        return pack(parameter)[0]
    return tuple([value.instant_str for value in parameter.values_list])


def packing_once() -> Callable[[Any], Packed]:
    """`pack`, for parameters that will not change between two askings."""
    known: dict[int, Packed] = {}
    return lambda each: known.get(id(each)) or known.setdefault(id(each), pack(each))


def history(parameter: Any) -> list[tuple[str, Any]]:
    """Each date and value, latest first."""
    dates, values = pack(parameter)
    return list(zip(dates, pickle.loads(values), strict=True))


def dumps(content: object, pack: Callable[[Any], Packed] = pack) -> bytes:
    """A pickle of the engine's objects, with each parameter packed."""
    from policyengine_core.parameters import Parameter

    def packed(parameter: Any) -> tuple[Any, ...]:
        state = {**vars(parameter), "_packed": pack(parameter)}
        state.pop("values_list", None)
        return object.__new__, (Parameter,), state

    stream = io.BytesIO()
    pickler = pickle.Pickler(stream)
    pickler.dispatch_table = {
        **copyreg.dispatch_table,
        Parameter: packed,
        MappingProxyType: lambda proxy: (_read_only, (dict(proxy),)),
    }
    pickler.dump(content)
    return stream.getvalue()


def _read_only(mapping: dict[Any, Any]) -> Any:
    return MappingProxyType(mapping)


def allow_packed_parameters() -> None:
    """Teaches core's `Parameter` to do without its `values_list`."""
    from policyengine_core.parameters import Parameter, ParameterAtInstant

    look_up, clone = Parameter._get_at_instant, Parameter.clone

    def unpack(parameter: Any) -> list[Any]:
        return [
            ParameterAtInstant(f"{parameter.name}[{date}]", date, data={"value": value})
            for date, value in history(parameter)
        ]

    def value_on(parameter: Any, date: str) -> Any:
        if "values_list" in vars(parameter):
            return look_up(parameter, date)
        dates, values = parameter._packed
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
