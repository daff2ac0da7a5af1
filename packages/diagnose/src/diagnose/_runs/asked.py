"""What a model was asked. A score is over that, and a difference over what both sides were asked.

A household that waits for another start was not asked, and nor was an output for which a
predictions file has no row. To count those as misses would rank models by their coverage.
"""

from collections.abc import Iterable, Mapping

from diagnose._records.record import Record
from diagnose._runs.board import Board

# The scored outputs of each household that has any.
Asked = Mapping[str, frozenset[str]]


def scored_outputs(board: Board) -> Asked:
    """All that the board asks and scores."""
    found = {
        each.id: frozenset(each.references).difference(each.excluded) for each in board.households
    }
    return {id: keys for id, keys in found.items() if keys}


def asked_of(records: Iterable[Record], scored: Asked, *, absent_as_miss: bool = False) -> Asked:
    """The part of the `scored` outputs that these records were asked."""
    asked = {}
    for record in records:
        keys = scored.get(record.scenario_id, frozenset())
        if record.absent and not absent_as_miss:
            keys = keys.difference(record.absent)
        if keys:
            asked[record.scenario_id] = keys
    return asked


def asked_of_all(first: Asked, *others: Asked) -> Asked:
    shared = first
    for other in others:
        common = {
            id: keys if keys is other[id] else keys & other[id]
            for id, keys in shared.items()
            if id in other
        }
        shared = {id: keys for id, keys in common.items() if keys}
    return shared


def count_outputs(asked: Asked) -> int:
    return sum(map(len, asked.values()))


class Coverage:
    """A result whose `households` have `outputs_of_households`, and were asked `scored_outputs`."""

    households: int
    board_households: int
    scored_outputs: int
    outputs_of_households: int

    @property
    def coverage(self) -> str:
        """The "n of N" that stands beside every score."""
        words = f"{self.households:,} of {self.board_households:,} households"
        if self.scored_outputs == self.outputs_of_households:
            return words
        return f"{words}, {self.scored_outputs:,} of their {self.outputs_of_households:,} outputs"
