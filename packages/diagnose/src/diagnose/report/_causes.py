"""How causes are shown, for one run and across several."""

from collections.abc import Sequence
from typing import Protocol

from diagnose._diagnoses.summary import DiagnosisSummary
from diagnose.report import cells
from diagnose.report._common import token
from diagnose.report.wording import cost, plural

GAINED = "Points gained"
GAINED_AXIS = "Points gained by mending it alone, of 100"
HOW_TO_READ = (
    "A miss can have several causes. It counts as mended where mending this cause alone would make "
    "it a hit, and the points gained are those misses', over the households that were answered."
)


class _Named(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def blame(self) -> str: ...


def cause_token(cause: _Named) -> str:
    """A cause's name in an address. One slip can be the model's doing or the board's."""
    return token(cause.name if cause.blame == "model" else f"{cause.name}-{cause.blame}")


def gained(gain: float | None, at_most: float) -> cells.Cell:
    """Where the gain cannot be told, its bound is shown, and is no number for a chart."""
    return cells.Cell(f"at most {cost(at_most)}", None) if gain is None else cells.lost(gain)


def coverage(diagnoses: Sequence[DiagnosisSummary]) -> str:
    """How much of what was missed the causes speak for."""
    missed = sum(len(each.misses) for each in diagnoses)
    left = [miss for each in diagnoses for miss in each.unexplained]
    if not left:
        return f"Causes were found for {missed:,} of {plural(missed, 'miss')}."
    runs = sum(len(each.models) for each in diagnoses)
    points = cost(sum(miss.score_cost for miss in left) / runs)
    bare = sum(miss.follows == "none" for miss in left)
    return (
        f"Causes were found for {missed - len(left):,} of {plural(missed, 'miss')}. Not explained: "
        f"{len(left):,}, worth {points} points{' a run' if runs > 1 else ''}"
        + (f", and the model shows no working in {bare:,} of them." if bare else ".")
    )
