"""What became of a run's answers when its board was upgraded."""

import attrs

from diagnose._runs.board import Board, ancestor_of
from diagnose._runs.run import Run
from diagnose._scores.hits import hits
from diagnose._scores.scoring import Score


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
    """The answers that changed sides since `run_on`, the board that the run was made on."""

    run_on: str
    changed_sides: tuple[ChangedSide, ...]


def rescoring_of(run: Run, score: Score, board: Board) -> Rescoring | None:
    ancestor = ancestor_of(board, run.board_identity)
    if ancestor is None:
        return None
    changed = [
        ChangedSide(
            scenario_id=row.scenario_id,
            variable=row.variable,
            binary=row.binary,
            answer=row.answer,
            old_reference=old,
            reference=row.reference,
            hit=bool(row.credit),
        )
        for row in score.rows
        if (old := ancestor.references.get(row.scenario_id, {}).get(row.variable)) is not None
        and hits(row.answer, old, binary=row.binary) != bool(row.credit)
    ]
    return Rescoring(run_on=str(run.board_identity), changed_sides=tuple(changed))
