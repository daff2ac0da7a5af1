"""Refusing to mark a model against a change of law that it is not told.

A reform is code, and no prompt states it. It is fair only as a board's conventions: what the
references assumed from the start. So the test is against the board's first references, from before
any upgrade. Conventions bring the engine to them, and a change of law takes it away.
"""

from collections.abc import Iterable
from functools import lru_cache

from engine_bridge._board.board import Board
from engine_bridge._board.households import Household
from engine_bridge._board.oracle import Reproduction, agree, measure_drift
from engine_bridge._cache.identity import version
from engine_bridge._calculator import Calculator
from engine_bridge._errors import BoardError

_ADVICE = (
    "Write the change in a law file, and give it to `pilot board new` or `pilot board build` as "
    "--law: the prompts then state it."
)


def require_stated_law(
    board: Board,
    calculator: Calculator,
    households: Iterable[Household] | None = None,
    *,
    reform: str | None = None,
    cache: bool = True,
) -> None:
    """Raise `BoardError` if the calculator or the references follow a law that no prompt states.

    `reform` is the one that the calculator was given. The engine is asked only if there is one, or
    the board is an upgrade to this engine.
    """
    if calculator.law != board.law:
        raise BoardError("The calculator's change of law is not the board's: use `for_board`.")
    if reform:
        require_assumed(reform, board, calculator, cache=cache)
    elif board.ancestors and board.engine_version == calculator.engine_version:
        rows = measure_drift(board, calculator, households).mismatches
        if left := [row for row in rows if _is_original(row, board)]:
            raise BoardError(
                f"The references of {board.path} were moved, in an upgrade, by a reform that its "
                f"prompts do not state: {left[0].key} of {left[0].scenario_id} is "
                f"{left[0].reference:,.2f}, and the law gives {left[0].value:,.2f}. {_ADVICE}"
            )


@lru_cache(4)
def require_stated_references(board: Board) -> None:
    """`require_stated_law` for scoring, which should not wait for the engine.

    It is asked only about a board whose references moved in an upgrade to the installed engine.
    Every scoring calls this, so a pass is remembered.
    """
    if not board.ancestors or board.engine_version != version("policyengine-us"):
        return
    first = board.ancestors[-1].references
    moved = [
        each
        for each in board.households
        if any(
            key not in each.ruled and abs(each.references.get(key, old) - old) >= 1
            for key, old in first.get(each.id, {}).items()
        )
    ]
    if moved:
        with Calculator.for_board(board) as calculator:
            require_stated_law(board, calculator, moved)


def require_assumed(reform: str, board: Board, calculator: Calculator, *, cache: bool) -> None:
    """Refuse the calculator's reform unless the board's first references assume it."""
    with Calculator.for_board(board, cache=cache) as plain:
        without = measure_drift(board, plain).scored
    pairs = zip(without, measure_drift(board, calculator).scored, strict=True)
    moved = [(old, new) for old, new in pairs if _differ(old, new)]
    left = [(old, new) for old, new in moved if _is_original(old, board)]
    if left or (moved and not any(_is_original(new, board) for _, new in moved)):
        old, new = (left or moved)[0]
        raise BoardError(
            f"The reform {reform} is a change of law that the prompts do not state: it moves "
            f"{len(moved):,} scored reference(s), such as {old.key} of {old.scenario_id} from "
            f"{old.value:,.2f} to {new.value:,.2f}, and the board was not made with it. {_ADVICE}"
        )


def _differ(old: Reproduction, new: Reproduction) -> bool:
    if old.value is None or new.value is None:
        return False
    return not agree(old.value, new.value, binary=old.binary)


def _is_original(row: Reproduction, board: Board) -> bool:
    """Whether the calculator's value is a hit on the board as it was first made."""
    first = board.ancestors[-1].references if board.ancestors else {}
    original = first.get(row.scenario_id, {}).get(row.key, row.reference)
    return row.value is not None and agree(row.value, original, binary=row.binary)
