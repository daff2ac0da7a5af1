"""Reads the wiring off the engine's code and files. Runs only in the engine's processes.

Nothing is calculated, so the result holds for every household and is cached once. A formula is
taken to read each variable that it names, and each parameter whose whole path it names.
"""

import re
from collections.abc import Collection, Iterator
from typing import Any

from engine_bridge._batching.formulas import strings_in
from engine_bridge._doubts.links import PAYMENT
from engine_bridge._doubts.wiring import Table, Wiring
from engine_bridge._engine.code import names_in, reachable, source_of
from engine_bridge._engine.parameters import laws
from engine_bridge._engine.parameters.published import indexed_lines
from engine_bridge._vocabulary import STATE_NAMES, vocabulary

_GUESS = re.compile(vocabulary("doubts")["words"]["guess"], re.IGNORECASE)


def read_wiring(system: Any, year: int) -> Wiring:
    system, day = system.by_year[year], f"{year}-01-01"
    reads, named, guesses = {}, {}, set()
    for name, variable in system.variables.items():
        formula = variable.get_formula(day)
        functions = reachable(formula) if formula else []
        terms = {text for function in functions for text in strings_in(function)}
        for given in (variable.adds, variable.subtracts, variable.defined_for):
            terms.update([given] if isinstance(given, str) else given or ())
        words = {word for term in terms for word in term.split(".")}
        words.update(*map(names_in, functions))
        named[name] = dict(_files(system.parameters, "", words))
        for node in named[name].values():
            if laws.is_leaf(node) and isinstance(listed := node(day), list):
                terms.update(map(str, listed))
        # A name may be put together, as in f"{source}_would_be_qualified".
        endings = [term for term in terms if term.startswith("_")]
        terms.update([term + ending for term in terms for ending in endings])
        reads[name] = frozenset(filter(system.variables.__contains__, terms - {name}))
        if PAYMENT.search(name) and _GUESS.search(
            f"{variable.documentation} {source_of(formula) if formula else ''}"
        ):
            guesses.add(name)
    files = {path: node for own in named.values() for path, node in own.items()}
    set_by_board = {above for path in system.before_conventions for above in laws.lineage(path)}
    tables = {}
    for path, node in files.items():
        indexed = indexed_lines(system, node, year)
        if indexed or path in set_by_board:
            label = str(node.metadata.get("label") or path)
            tables[path] = Table(label, indexed, path in set_by_board)
    return Wiring(
        reads=reads,
        states=_states(system),
        guesses=frozenset(guesses),
        law={name: frozenset(own.keys() & tables.keys()) for name, own in named.items()},
        tables=tables,
    )


def _files(node: Any, path: str, words: Collection[str]) -> Iterator[tuple[str, Any]]:
    if str(node.file_path).endswith(".yaml"):
        yield path, node
        return
    for name, child in laws.children(node).items():
        if name in words:
            yield from _files(child, f"{path}.{name}".lstrip("."), words)


def _states(system: Any) -> dict[str, str]:
    found = {}
    for name, variable in system.variables.items():
        folder = re.search(r"\b(?:states|local)\W([a-z]{2})\W", str(variable.module_name))
        state = folder[1].upper() if folder else str(variable.defined_for)
        if state in STATE_NAMES:
            found[name] = state
    return found
