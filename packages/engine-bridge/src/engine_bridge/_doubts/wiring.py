"""Which variables read which, as the engine's code has it for any household."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property

import attrs


@attrs.frozen
class Table:
    """A file of parameters in which some values are not the published ones."""

    label: str
    #: For each line that the engine indexed: its value, and the last one that was published.
    indexed: Mapping[str, tuple[float, float]]
    #: Whether the conventions set any of its lines.
    convention: bool


@attrs.frozen(slots=False)
class Wiring:
    #: The variables that each one's formula or total names.
    reads: Mapping[str, frozenset[str]]
    #: The state of each variable that is defined for one.
    states: Mapping[str, str]
    #: The payments whose own code or documentation says that they are a guess.
    guesses: frozenset[str]
    #: The paths of the `tables` that each variable names.
    law: Mapping[str, frozenset[str]]
    tables: Mapping[str, Table]

    @cached_property
    def readers(self) -> Mapping[str, set[str]]:
        found = defaultdict(set)
        for name, read in self.reads.items():
            for each in read:
                found[each].add(name)
        return dict(found)

    def behind(self, results: Iterable[str], state: str) -> Collection[str]:
        """The results, and every variable that they can depend on in a state."""

        def reads(name: str) -> Iterable[str]:
            return (n for n in self.reads.get(name, ()) if self.states.get(n, state) == state)

        return distances(results, reads)


def distances(starts: Iterable[str], reads: Callable[[str], Iterable[str]]) -> dict[str, int]:
    """How many reads away each variable is that the first ones depend on."""
    found = dict.fromkeys(starts, 0)
    waiting = list(found)
    for name in waiting:
        for read in reads(name):
            if read not in found:
                found[read] = found[name] + 1
                waiting.append(read)
    return found
