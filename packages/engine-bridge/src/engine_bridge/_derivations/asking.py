"""Asks the engine's process for derivations that the cache does not hold."""

from collections.abc import Mapping, Sequence
from typing import Any

from engine_bridge._batching.scheduler import Scheduler
from engine_bridge._cache.kept import Kept
from engine_bridge._calls.call import NormalCall
from engine_bridge._calls.problems import Problems, clip
from engine_bridge._calls.variables import PEOPLE, Catalogue
from engine_bridge._derivations.derivation import Derivation
from engine_bridge._doubts.questioned import Questioned
from engine_bridge._vocabulary import vocabulary

_DERIVE = "engine_bridge._derivations.finding.deriving:derive"
#: A variable, and the person if the question is about one.
Result = tuple[str, str | None]


def output_names(household: Mapping[str, Any] | Questioned) -> dict[str, Result]:
    """The result behind each of a household's outputs. A bare situation has PolicyBench's."""
    if not isinstance(household, Mapping):
        return {each.key: (each.variables[0], each.person) for each in household.outputs}
    names: dict[str, Result] = {}
    people = household.get(PEOPLE)
    for group, fields in vocabulary("outputs").items():
        given = fields.get("variable", group)
        variable = given if isinstance(given, str) else given[0]
        if not group.startswith("person_"):
            names[group] = variable, None
        elif isinstance(people, Mapping):
            names |= {group.replace("person", str(name), 1): (variable, name) for name in people}
    return names


def derivations(
    call: NormalCall,
    results: Sequence[Result],
    catalogue: Catalogue,
    scheduler: Scheduler,
    kept: Kept,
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
    problems.check()

    def find(missing: list[Result]) -> list[Derivation | str]:
        asked = call.situation, missing, int(call.period)
        started = scheduler.run(_DERIVE, *asked, limited=True, doing="Deriving")
        found: list[Derivation | str] = started.result()
        return found

    return kept.answers(("derivations", repr(call)), [(v, p) for v, p in results], find)
