"""What a formula's code can call and use."""

import sys
from collections.abc import Iterator
from functools import cache
from pathlib import PurePath
from types import CodeType, FunctionType
from typing import Any

_ENGINE = {"policyengine_us", "policyengine_core", "spm_calculator"}
_LIBRARIES = ("policyengine_core", "numpy", "pandas", "microdf")


def is_the_engines(function: FunctionType) -> bool:
    return not _ENGINE.isdisjoint(PurePath(function.__code__.co_filename).parts)


def reachable(formula: FunctionType) -> list[FunctionType]:
    """The formula, and the helpers outside the big libraries that it can call."""
    found = [formula]
    for function in found:
        for value in referents(function):
            if (
                isinstance(value, FunctionType)
                and value not in found
                and not (value.__module__ or "").startswith(_LIBRARIES)
                and not (is_the_engines(function) and _is_pythons(value))
            ):
                found.append(value)
    return found


def _is_pythons(function: FunctionType) -> bool:
    # The standard library's tables hold addresses, which would make a hash differ at each start.
    package = (function.__module__ or "").partition(".")[0]
    return package in sys.stdlib_module_names and not is_the_engines(function)


@cache
def referents(function: FunctionType) -> list[Any]:
    """The globals, enclosed values and default arguments that a function uses."""
    names = sorted(names_in(function))
    return [
        *(function.__globals__[name] for name in names if name in function.__globals__),
        *(cell.cell_contents for cell in function.__closure__ or ()),
        *(function.__defaults__ or ()),
    ]


def codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes(constant)


def names_in(function: FunctionType) -> set[str]:
    return {name for code in codes(function.__code__) for name in code.co_names}
