"""What stands beside every score: its floor, the score where it is hard, and how it was made."""

from collections.abc import Callable, Sequence

import attrs

from diagnose._scores.choices import Scoring
from diagnose._scores.worth import Worth
from diagnose.report import cells
from diagnose.report._charts.chart import Chart
from diagnose.report._common import SCORE_AXIS, column_series, row_chart
from diagnose.report._tables.table import Table
from diagnose.report.cells import CellLike
from diagnose.report.wording import points

_FLOOR = "Answering zero"


def worth_columns(scores: Sequence[Worth]) -> dict[str, Callable[[Worth], CellLike]]:
    """The floor has a column only where the rows do not share one. Otherwise it is a note."""
    is_uneven = _shared_floor(scores) is None
    return {
        "Not zero": lambda each: cells.points(each.score_nonzero),
        _FLOOR: lambda each: cells.points(each.zero_baseline) if is_uneven else None,
        "Moved": lambda each: each.moved and cells.points(each.moved.score),
        "Old law": lambda e: e.moved and cells.part_of(e.moved.old_law_answers, e.moved.answers),
    }


def worth_notes(scores: Sequence[Worth]) -> list[str]:
    floor = _shared_floor(scores)
    notes = [
        f'"{_FLOOR}" is the score of answering zero to all that was asked.'
        if floor is None
        else f"Answering zero to everything scores {points(floor)}.",
        '"Not zero" is the score on just the references that are not zero.',
    ]
    if any(each.moved for each in scores):
        notes.append(
            '"Moved" is the score on just those that the change of law moved, and "Old law" counts '
            "the answers to them that give the old law's value."
        )
    return notes


def scoring_notes(scoring: Scoring) -> list[str]:
    return [f"Scores are {scoring.words}."] if scoring.words else []


def weighting(scoring: Scoring) -> str:
    whose = "" if scoring.weights else " on the board"
    return (
        "Scores are out of 100. Every household counts the same, and within it each program counts "
        f"by its weight{whose}."
    )


def score_chart(table: Table, scores: Sequence[Worth]) -> Chart:
    """The scores of a table that has `worth_columns`, against their floor."""
    dots = column_series(table, "Score", "dot")
    if (floor := _shared_floor(scores)) is None:
        rings = attrs.evolve(column_series(table, _FLOOR, "ring"), name=_FLOOR)
        bare = [attrs.evolve(point, interval=None) for point in rings.points]
        return row_chart(table, SCORE_AXIS, dots, attrs.evolve(rings, points=bare))
    chart = row_chart(table, SCORE_AXIS, dots)
    return attrs.evolve(chart, x_lines={_FLOOR: round(100 * floor, 4)})


def _shared_floor(scores: Sequence[Worth]) -> float | None:
    floors = {round(each.zero_baseline, 12) for each in scores}
    return floors.pop() if len(floors) == 1 else None
