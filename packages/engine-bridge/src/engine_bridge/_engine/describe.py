"""What a loaded engine holds: its catalogue and a hash of its law. Runs in a worker."""

import hashlib
from collections.abc import Iterator
from enum import Enum
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from engine_bridge._calls.variables import VariableInfo
from engine_bridge._engine.code import is_the_engines, reachable, referents
from engine_bridge._engine.packing import history

_LAW = (
    *("adds", "subtracts", "defined_for", "default_value", "definition_period", "quantity_type"),
    *("uprating", "is_neutralized", "end", "json_type", "label", "documentation", "unit"),
)


def catalogue(system: Any, year: int) -> dict[str, VariableInfo]:
    system = system.by_year[year]
    return {name: _info(system, each, year) for name, each in sorted(system.variables.items())}


def _info(system: Any, variable: Any, year: int) -> VariableInfo:
    default, kind = variable.default_value, variable.value_type
    is_enum = isinstance(default, Enum)
    plain = kind if kind in (float, int, bool) else str
    return VariableInfo(
        name=variable.name,
        label=str(variable.label or variable.name),
        description=str(variable.documentation or "").strip(),
        entity=variable.entity.key,
        period=str(variable.definition_period),
        value_type="enum" if is_enum else kind.__name__,
        default=default.name if is_enum else plain(default),
        computed=not variable.is_input_variable(),
        allowed_values=tuple(value.name for value in variable.possible_values) if is_enum else (),
        unit=variable.unit,
        adds=_terms(system, variable.adds, year),
        subtracts=_terms(system, variable.subtracts, year),
        uprated=variable.uprating is not None,
    )


def _terms(system: Any, terms: Any, year: int) -> tuple[str, ...]:
    if isinstance(terms, str):
        try:
            terms = system.parameters.get_child(terms)(f"{year}-01-01")
        except ValueError:
            return ()
    return tuple(term for term in terms or () if term in system.variables)


def law_digest(system: Any, year: int) -> str:
    """A hash of every parameter's values and every variable's definition.

    It is the same for two reforms that set the same values, however they are written, and it
    changes with a data file that a reform reads.
    """
    system, content = system.by_year[year], hashlib.sha256()
    parameters = [p for p in system.parameters.get_descendants() if hasattr(p, "update")]
    for parameter in sorted(parameters, key=lambda parameter: str(parameter.name)):
        content.update(repr((parameter.name, history(parameter))).encode())
    for definition in definitions(system):
        content.update(definition)
    return content.hexdigest()


def definitions(system: Any) -> Iterator[bytes]:
    for name, variable in sorted(system.variables.items()):
        fields = [getattr(variable, field, None) for field in _LAW]
        formulas = [(start, list(_source(f))) for start, f in variable.formulas.items()]
        yield repr((name, variable.entity.key, fields, formulas)).encode()


def _source(formula: FunctionType) -> Iterator[object]:
    code = formula.__code__
    yield Path(code.co_filename).name if is_the_engines(formula) else "", code.co_firstlineno
    for function in reachable(formula):
        # The engine's version stands for its own code, but not for what a reform encloses in it.
        if is_the_engines(function):
            if function.__closure__:
                yield [_data(cell.cell_contents) for cell in function.__closure__]
        else:
            yield _file_digest(function.__code__.co_filename)
            yield [_data(value) for value in referents(function)]


def _data(value: Any) -> object:
    if isinstance(value, ModuleType):
        file = getattr(value, "__file__", None)
        return getattr(value, "__version__", None) or _file_digest(file or "")
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    if hasattr(value, "to_numpy"):
        value = value.to_numpy()
    if hasattr(value, "tolist") and not isinstance(value, type):
        return value.tolist()
    # An object whose repr is its address gives a new hash at each start, which is the safe side.
    return getattr(value, "__qualname__", None) or repr(value)


def _file_digest(file: str) -> str:
    path = Path(file)
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else ""
