"""Reads a formula's code to tell whether it may look beyond its own rows (see `sharing`).

A function is suspect if it touches the Simulation or uses an operation that spans rows. It is
known by a hash of its source and of the helpers that it calls, so whatever has been established
about it lapses when a release changes either. A formula that calls no suspect is shared. One that
describes a population, or comes from a reform, never is. Any other suspect has either been read
and cleared (`clearances.toml`), or is on trial (`checks`).
"""

import dis
import linecache
import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import PurePath
from types import FunctionType

import attrs

from engine_bridge._engine.code import (
    codes,
    is_the_engines,
    names_in,
    reachable,
    referents,
    source_hash,
)
from engine_bridge._vocabulary import vocabulary

CLEARED = {key: name for read in vocabulary("clearances").values() for key, name in read.items()}
_STATISTICS = {
    *("average", "mean", "median", "MicroSeries", "nanmean", "percentile", "quantile", "random"),
    *("std", "var"),
}
_ACROSS_ROWS = {
    *("arange", "argmax", "argmin", "argsort", "bincount", "count_nonzero", "cumsum", "groupby"),
    *("roll", "sort", "unique", *_STATISTICS),
}
# A unit's `sum` and `max` keep to its members. Only the source tells those from NumPy's.
_TOTALS = {"sum", "max", "min", "prod", "amax", "amin", "nansum", "nanmax", "nanmin"}
_OVER_ALL_ROWS = re.compile(
    r"\.(sum|max|min|prod)\(\s*\)|\b(np|numpy)\.(nan|a)?(sum|max|min|prod)\((?!.*axis)"
)
# These are about a population, or depend on what has been calculated before, in ways that a trial
# on a few situations could miss. Refusing by name costs only speed if it is wrong.
_NEVER_SHARED = re.compile(
    r"^(cliff|marginal_tax_rate|medicaid_slcsp_state|state_aggregate|tob)|_tax_revenue$|_decile$"
)


@attrs.frozen
class Reading:
    shareable: bool
    #: The hashes of the suspects that it calls and that nobody has cleared.
    on_trial: frozenset[str]
    #: Names that the formula may look up in the Simulation without calculating them.
    mentions: frozenset[str]


@cache
def read_formula(formula: FunctionType) -> Reading:
    if not is_the_engines(formula):
        return Reading(False, frozenset(), _mentions(formula))
    unread = [each for each in suspects(formula) if source_hash(each) not in CLEARED]
    return Reading(
        shareable=not any(map(_describes_a_population, unread)),
        on_trial=frozenset(map(source_hash, unread)),
        mentions=_mentions(formula),
    )


def suspects(formula: FunctionType) -> list[FunctionType]:
    return [function for function in reachable(formula) if _is_suspect(function)]


def _describes_a_population(function: FunctionType) -> bool:
    return bool(
        _NEVER_SHARED.search(PurePath(function.__code__.co_filename).stem)
        or _STATISTICS & names_in(function)
        or any(text.endswith("_weight") for text in strings_in(function))
    )


def _mentions(formula: FunctionType) -> frozenset[str]:
    functions = reachable(formula)
    if not any(map(_touches_simulation, functions)):
        return frozenset()
    return frozenset(name for function in functions for name in strings_in(function))


@cache
def _is_suspect(function: FunctionType) -> bool:
    names = names_in(function)
    if names & _ACROSS_ROWS or _touches_simulation(function):
        return True
    if not names & _TOTALS:
        return False
    code = function.__code__
    last = max(line or 0 for inner in codes(code) for _, _, line in inner.co_lines())
    lines = linecache.getlines(code.co_filename)[code.co_firstlineno - 1 : last]
    return any(_OVER_ALL_ROWS.search(line.partition("#")[0]) for line in lines)


@cache
def _touches_simulation(function: FunctionType) -> bool:
    # `gov.simulation` is a folder of parameters.
    return any(
        step.argval == "simulation" and step.opname == "LOAD_ATTR" and before.argval != "gov"
        for code in codes(function.__code__)
        if "simulation" in code.co_names
        for before, step in pairwise(dis.get_instructions(code))
    )


def strings_in(function: FunctionType) -> Iterator[str]:
    constants = [constant for code in codes(function.__code__) for constant in code.co_consts]
    for value in (*constants, *referents(function)):
        for item in value if isinstance(value, tuple | list) else (value,):
            if isinstance(item, str):
                yield item
