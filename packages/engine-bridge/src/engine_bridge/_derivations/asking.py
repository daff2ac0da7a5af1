"""Asks the engine's process for derivations that the cache does not hold."""

from collections.abc import Sequence
from typing import Any

from engine_bridge._cache.kept import Kept
from engine_bridge._calls.call import NormalCall
from engine_bridge._calls.problems import Problems, clip
from engine_bridge._calls.variables import PEOPLE, Catalogue
from engine_bridge._derivations.derivation import Derivation
from engine_bridge._errors import ArgumentsError
from engine_bridge._what_ifs.batches import Errands

#: A variable, and the person if the question is about one.
Result = tuple[str, str | None]


def derivations(
    call: NormalCall, results: Sequence[Result], catalogue: Catalogue, start: Errands, kept: Kept
) -> list[Derivation | str]:
    problems, people = Problems(), call.situation[PEOPLE]
    if "-" in call.period:
        problems.add("year", "a derivation is for a whole year", "period")
    for variable, person in results:
        if variable not in catalogue:
            problems.unknown("variable", "variable", variable, catalogue)
        elif person is not None and catalogue[variable].entity != "person":
            problems.add("person", f"{variable} belongs to a {catalogue[variable].entity}")
        elif person is not None and person not in people:
            problems.add("person", f"'{clip(person)}' is none of {', '.join(map(clip, people))}")
    if problems.found:
        raise ArgumentsError(problems.found)

    def find(missing: list[Result]) -> list[Derivation | str]:
        found: list[Derivation | str] = start(_derive, call, missing).result()
        return found

    return kept.answers(("derivations", repr(call)), [(v, p) for v, p in results], find)


def _derive(system: Any, call: NormalCall, results: Sequence[Result]) -> list[Derivation | str]:
    from engine_bridge._derivations.finding.deriving import derive

    return derive(system, call.situation, results, int(call.period))
