"""What became of a run's answers on another board that asks the same."""

from pathlib import Path

import attrs

from diagnose._runs.asked import Asked
from diagnose._runs.board import Board, ancestor_of
from diagnose._runs.run import Run
from diagnose._scores.hits import is_right
from diagnose._scores.scoring import Graded


@attrs.frozen(kw_only=True)
class ChangedSide:
    """An answer that hits on just one of the two boards. `hit` is its side on the new one."""

    scenario_id: str
    variable: str
    binary: bool
    answer: float | None
    old_reference: float
    reference: float
    hit: bool


@attrs.frozen(kw_only=True)
class Rescoring:
    """A run that was made on the board `run_on`, and is `scored_on` another.

    Only a board that descends from the run's keeps its references, and so `knows_changes`.
    `asked_otherwise` are the run's households whose prompt this board does not ask.
    """

    run_on: str
    scored_on: str
    asked_otherwise: tuple[str, ...]
    knows_changes: bool
    changed_sides: tuple[ChangedSide, ...]


def rescoring_of(run: Run, graded: Graded, part: Asked) -> Rescoring | None:
    """None for a run on its own board."""
    board = graded.scorer.board
    if run.board_identity in (None, board.identity):
        return None
    ancestor = ancestor_of(board, run.board_identity)
    references, accepted = (getattr(ancestor, name, {}) for name in ("references", "accepted"))
    changed = []
    for row in graded.rows(part) if ancestor else ():
        old = references.get(row.scenario_id, {}).get(row.variable)
        second = accepted.get(row.scenario_id, {}).get(row.variable)
        if old is not None and is_right(row.answer, old, second, binary=row.binary) != row.hit:
            changed.append(
                ChangedSide(
                    scenario_id=row.scenario_id,
                    variable=row.variable,
                    binary=row.binary,
                    answer=row.answer,
                    old_reference=old,
                    reference=row.reference,
                    hit=row.hit,
                )
            )
    return Rescoring(
        run_on=str(run.board_identity),
        scored_on=board.identity,
        asked_otherwise=tuple(record.scenario_id for record in run.asked_otherwise),
        knows_changes=ancestor is not None,
        changed_sides=tuple(changed),
    )


def rescored_folder(folder: Path, board: Board) -> Path:
    """Where a folder's results on another board are kept."""
    return folder / "rescored" / board.identity[:12]
