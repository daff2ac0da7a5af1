"""Calls that set a variable which the engine would have computed.

Everything here follows from the call, the catalogue and the engine's dependency graph. The graph
is traced for that call alone, so that neither its batch nor the cache can change a hint.
"""

from collections.abc import Callable, Iterator, Sequence

from engine_bridge._calls.call import NormalCall
from engine_bridge._calls.variables import (
    MEMBERS,
    PLURALS,
    Catalogue,
    Situation,
    VariableInfo,
    is_input,
)
from engine_bridge._guide.graph import Graph, distances
from engine_bridge._misreadings.case import Misreading, listed
from engine_bridge._vocabulary.terms import terms

Tracer = Callable[[Situation, Sequence[tuple[str, str]]], Graph]


def find_overrides(call: NormalCall, catalogue: Catalogue, trace: Tracer) -> Iterator[Misreading]:
    """One for each such variable. `trace` is used only if there is any."""
    overrides = _overrides(call.situation, catalogue)
    if not overrides:
        return
    as_called = trace(call.situation, [(name, call.period) for name in call.variables])
    reads = {name: distances(as_called, name) for name in call.variables if name in as_called}
    # An override hides what its variable is computed from, so that takes a trace without them.
    as_computed = trace(_without(call.situation, overrides), list(overrides.items()))
    for name in overrides:
        variable = catalogue[name]
        sources = _sources(variable, as_computed, catalogue)
        sentences = [
            _overridden(variable, sources),
            *_unread(variable, reads, len(reads) == len(call.variables), catalogue),
            *_partly_set(variable, call.situation),
        ]
        yield Misreading(name, " ".join(sentences))


def _overrides(situation: Situation, catalogue: Catalogue) -> dict[str, str]:
    """Each computed variable that is set, and the last period for which it is."""
    given = sorted(
        (name, period)
        for units in situation.values()
        for inputs in units.values()
        for name, dated in inputs.items()
        if name != MEMBERS and not is_input(catalogue[name])
        for period in dated
    )
    return dict(given)


def _without(situation: Situation, names: dict[str, str]) -> Situation:
    return {
        plural: {
            owner: {name: value for name, value in inputs.items() if name not in names}
            for owner, inputs in units.items()
        }
        for plural, units in situation.items()
    }


def _sources(variable: VariableInfo, graph: Graph, catalogue: Catalogue) -> list[VariableInfo]:
    """The inputs that it is computed from: those most like it first, the usual, the nearest."""
    away = distances(
        {**_sums(variable, catalogue), **graph},
        variable.name,
        ends_at=lambda name: is_input(catalogue[name]),
    )
    own_terms = set(terms(variable.name))

    def unlikeness(source: VariableInfo) -> tuple[bool, int, bool, int, str]:
        name = source.name
        shared = own_terms.intersection(terms(name))
        return source.unit != variable.unit, -len(shared), not source.computed, away[name], name

    return sorted(filter(is_input, map(catalogue.__getitem__, away)), key=unlikeness)


def _sums(total: VariableInfo, catalogue: Catalogue) -> Graph:
    """The total's parts, and their parts in turn."""
    graph: dict[str, Sequence[str]] = {}
    waiting = [total]
    for variable in waiting:
        if variable.name not in graph:
            graph[variable.name] = (*variable.adds, *variable.subtracts)
            waiting += [catalogue[part] for part in graph[variable.name]]
    return graph


def _overridden(variable: VariableInfo, sources: list[VariableInfo]) -> str:
    opening = f"{variable.name} is computed by the engine, and setting it overrides that."
    if not sources:
        return opening
    names = listed([source.name for source in sources])
    return f"{opening} To let it be computed, set its inputs instead: {names}."


def _unread(
    variable: VariableInfo, reads: dict[str, dict[str, int]], all_traced: bool, catalogue: Catalogue
) -> Iterator[str]:
    if all_traced and not any(variable.name in read for read in reads.values()):
        yield "None of the requested variables reads it, so its value had no effect."
        return
    # Being read is not enough. Income tax reads `interest_income` on a side path, and taxes
    # `taxable_interest_income` alone.
    parts = _sums(variable, catalogue).keys() - {variable.name}
    if bypassing := [asked for asked, read in reads.items() if not parts.isdisjoint(read)]:
        yield (
            "Setting a total leaves its parts as they were, and these read the parts: "
            f"{listed(bypassing)}."
        )


def _partly_set(variable: VariableInfo, situation: Situation) -> Iterator[str]:
    dated = {
        owner: inputs.get(variable.name, {})
        for owner, inputs in situation[PLURALS[variable.entity]].items()
    }
    periods = {period for values in dated.values() for period in values}
    if others := [owner for owner, values in dated.items() if periods - values.keys()]:
        yield (
            f"It is set for some members only, so it is not computed for the others, who get its "
            f"default ({variable.default}): {listed(others)}."
        )
