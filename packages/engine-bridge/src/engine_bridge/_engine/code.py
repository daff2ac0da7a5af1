"""What a formula's code can call and use."""

import hashlib
import inspect
import linecache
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


@cache
def source_hash(function: FunctionType) -> str:
    """The same on every machine and version of Python, and whatever the comments say."""
    content = hashlib.sha256()
    for each in reachable(function):
        lines = (line.rstrip() for line in source_of(each).splitlines())
        content.update(repr([n for n in lines if n and not n.lstrip().startswith("#")]).encode())
    return content.hexdigest()[:16]


def source_of(function: FunctionType) -> str:
    # `inspect.getsource` would search the engine's thousands of modules each time.
    code = function.__code__
    lines = linecache.getlines(code.co_filename)[code.co_firstlineno - 1 :]
    return "".join(inspect.getblock(lines)) or f"{code.co_code.hex()} {code.co_names}"


def codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes(constant)


def names_in(function: FunctionType) -> set[str]:
    return {name for code in codes(function.__code__) for name in code.co_names}
