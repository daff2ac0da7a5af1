"""Trying rulings on a board, which writes nothing."""

import os
from collections.abc import Sequence

import attrs

from engine_bridge._board.board import Board
from engine_bridge._board.households import Ruled
from engine_bridge._board.reading.rulings import DECISIONS, Ruling, checked_rulings, read_rulings
from engine_bridge._board.rulings.applying import as_stated, with_rulings
from engine_bridge._board.rulings.moves import disagreements, find_moves
from engine_bridge._board.storage.checking import refuse
from engine_bridge._calculator import Calculator
from engine_bridge._calls.facts import stated

#: A TOML file, or the rulings themselves.
Rulings = str | os.PathLike[str] | Sequence[Ruling]


@attrs.frozen
class TriedRulings:
    """Rulings and the references that they move, in `moves`.

    The boards that it gives are in memory, for scoring. Each keeps the rulings that `board`
    already holds, but for those that a tried ruling of the same name takes the place of.
    """

    board: Board
    rulings: tuple[Ruling, ...]
    moves: tuple[Ruled, ...]

    def moved_by(self, ruling: Ruling) -> list[Ruled]:
        return [each for each in self.moves if each.ruling == ruling.name]

    def boards(self, ruling: Ruling) -> dict[str, Board]:
        """The board under each decision that this ruling can take, without the others tried."""
        moves = self.moved_by(ruling)
        return {
            decision: self._with(
                [attrs.evolve(ruling, decision=decision)],
                [attrs.evolve(each, decision=decision) for each in moves],
            )
            for decision in (DECISIONS if ruling.set or ruling.parameters else DECISIONS[:2])
        }

    def as_decided(self) -> Board:
        """The board under every ruling that has a decision."""
        rulings = [each for each in self.rulings if each.decision]
        return self._with(rulings, [each for each in self.moves if each.decision])

    def _with(self, rulings: Sequence[Ruling], moves: Sequence[Ruled]) -> Board:
        names = {each.name.casefold() for each in rulings}
        held = [each for each in self.board.rulings if each.name.casefold() not in names]
        earlier = [each for each in self.board.ruled if each.ruling.casefold() not in names]
        return with_rulings(self.board, [*held, *rulings], [*earlier, *moves])


def try_rulings(
    board: Board, rulings: Rulings, calculator: Calculator, *, decided: bool = False
) -> TriedRulings:
    """Find the references that each ruling moves. `decided` requires a decision of each.

    Raises `BoardError` with every ruling that has an unknown name in it, moves nothing, or
    disagrees with another about a reference.
    """
    if isinstance(rulings, str | os.PathLike):
        source, given = str(rulings), read_rulings(rulings)
    else:
        source, given = "The rulings", checked_rulings(rulings, "The rulings")
    moves, problems = find_moves(as_stated(board), given, calculator)
    tried = TriedRulings(board, given, tuple(moves))
    found = [f"{name}: {problem}" for name, own in problems.items() for problem in own]
    for ruling in given:
        if ruling.name not in problems and not tried.moved_by(ruling):
            found.append(f"{ruling.name}: it moves no reference{_likely_cause(ruling, board)}")
        if decided and not ruling.decision:
            found.append(f"{ruling.name}: it needs a decision, one of {', '.join(DECISIONS)}")
    refuse(f"{source} cannot be used", [*found, *disagreements(tried.as_decided().ruled)])
    return tried


def _likely_cause(ruling: Ruling, board: Board) -> str:
    facts = (stated(each.situation, ruling.where).values() for each in board.households)
    if ruling.where and not any(map(any, facts)):
        return f", since no household states {ruling.where}"
    listed = " among its scenarios and outputs" if ruling.scenarios or ruling.outputs else ""
    return f"{listed}: no amount changes by more than $1, and no yes or no turns"
