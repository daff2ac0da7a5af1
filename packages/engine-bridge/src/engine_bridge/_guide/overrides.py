"""Calls that set a variable which the engine would have computed.

Everything here follows from the call, the catalogue and the engine's dependency graph. The graph
is traced for that call alone, so that neither its batch nor the cache can change a hint.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

from engine_bridge._calls.facts import inputs, without
from engine_bridge._calls.variables import PLURALS, Catalogue, Situation, VariableInfo, is_input
from engine_bridge._doubts.wiring import distances
from engine_bridge._misreadings.case import Case, Misreading, listed
from engine_bridge._vocabulary.terms import terms

#: Each variable that was calculated, and those that it read.
Graph = Mapping[str, Sequence[str]]
Tracer = Callable[[Situation, Sequence[tuple[str, str]]], Graph]


def find_overrides(case: Case, trace: Tracer) -> Iterator[Misreading]:
    """One for each such variable. `trace` is used only if there is any."""
    call, catalogue = case.call, case.catalogue
    given = sorted((name, period) for name, _, dated in inputs(call.situation) for period in dated)
    last_periods = {name: period for name, period in given if not is_input(catalogue[name])}
    if not last_periods:
        return
    as_called = trace(call.situation, [(name, call.period) for name in call.variables])
    reads = {
        name: distances([name], lambda each: as_called.get(each, ()))
        for name in call.variables
        if name in as_called
    }
    # An override hides what its variable is computed from, so that takes a trace without them.
    as_computed = trace(without(call.situation, last_periods), list(last_periods.items()))
    for name in last_periods:
        sentences = [f"{name} is computed by the engine, and setting it overrides that."]
        if sources := _sources(catalogue[name], as_computed, catalogue):
            sentences.append(f"To let it be computed, set its inputs instead: {listed(sources)}.")
        sentences += _unread(name, reads, case)
        sentences += _partly_set(catalogue[name], call.situation)
        yield Misreading(name, " ".join(sentences))


def _parts(total: VariableInfo) -> tuple[str, ...]:
    return (*total.adds, *total.subtracts)


def _sources(variable: VariableInfo, graph: Graph, catalogue: Catalogue) -> list[str]:
    """The inputs that it is computed from: those most like it first, the usual, the nearest."""

    def reads(name: str) -> Sequence[str]:
        return () if is_input(catalogue[name]) else graph.get(name, _parts(catalogue[name]))

    def unlikeness(name: str) -> tuple[bool, int, bool, int, str]:
        source, shared = catalogue[name], set(terms(variable.name)).intersection(terms(name))
        return source.unit != variable.unit, -len(shared), not source.computed, away[name], name

    away = distances([variable.name], reads)
    return sorted((name for name in away if is_input(catalogue[name])), key=unlikeness)


def _unread(name: str, reads: Mapping[str, Collection[str]], case: Case) -> Iterator[str]:
    all_traced = len(reads) == len(case.call.variables)
    if all_traced and not any(name in read for read in reads.values()):
        yield "None of the requested variables reads it, so its value had no effect."
        return
    # Being read is not enough. Income tax reads `interest_income` on a side path, and taxes
    # `taxable_interest_income` alone.
    parts = distances([name], lambda each: _parts(case.catalogue[each])).keys() - {name}
    if bypassing := [asked for asked, read in reads.items() if not parts.isdisjoint(read)]:
        yield (
            "Setting a total leaves its parts as they were, and these read the parts: "
            f"{listed(bypassing)}."
        )


def _partly_set(variable: VariableInfo, situation: Situation) -> Iterator[str]:
    owners = situation[PLURALS[variable.entity]]
    dated = {owner: facts.get(variable.name, {}) for owner, facts in owners.items()}
    periods = {period for values in dated.values() for period in values}
    if others := [owner for owner, values in dated.items() if periods - values.keys()]:
        yield (
            f"It is set for some members only, so it is not computed for the others, who get its "
            f"default ({variable.default}): {listed(others)}."
        )
