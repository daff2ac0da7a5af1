"""How scores are shown, for one run and across several: with their floor, and how they are made."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from diagnose._scores.choices import Scoring
from diagnose._scores.worth import Worth
from diagnose._statistics.differences import ScoreDifference
from diagnose.report import cells
from diagnose.report._charts.chart import Chart
from diagnose.report._charts.rows import column_series, row_chart
from diagnose.report._pages.page import Tile
from diagnose.report._tables.table import Columns, Table
from diagnose.report.wording import chance, gain, interval, plural, points

SCORE_AXIS = "Score out of 100, with its 95% interval"
BY_PROGRAM: dict[str, Any] = {
    "name": "programs",
    "title": "Accuracy by program",
    "notes": ["Percent of outputs right by exact match, with no weighting."],
}
_FLOOR = "Answering zero"
_Score = TypeVar("_Score", bound=Worth)


def score_columns(
    scores: Sequence[_Score], ends: Callable[[_Score], tuple[float, float]]
) -> Columns[_Score]:
    """The floor has a column only where the rows do not share one. Otherwise it is a note."""
    is_uneven = _shared_floor(scores) is None
    return {
        "Score": lambda each: cells.points(each.score),
        "95% interval": lambda each: cells.interval(ends(each)),
        "Not zero": lambda each: cells.points(each.score_nonzero),
        _FLOOR: lambda each: cells.points(each.zero_baseline) if is_uneven else None,
        "Moved": lambda each: each.moved and cells.points(each.moved.score),
        "Old law": lambda e: e.moved and cells.part_of(e.moved.old_law_answers, e.moved.answers),
    }


def score_notes(scores: Sequence[Worth]) -> list[str]:
    """What the `score_columns` mean."""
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
    """The scores of a table that has `score_columns`, against their floor."""
    dots = column_series(table, "Score", "dot")
    if (floor := _shared_floor(scores)) is None:
        return row_chart(table, SCORE_AXIS, dots, column_series(table, _FLOOR, "ring", _FLOOR))
    return row_chart(table, SCORE_AXIS, dots, x_lines={_FLOOR: cells.of_100(floor)})


def difference_tile(paired: ScoreDifference) -> Tile:
    details = [
        f"95% interval {interval(paired.interval, signed=True)}",
        f"p {chance(paired.p)}, on {plural(paired.households, 'household')}",
    ]
    return Tile("Difference", gain(paired.difference), "points", details)


def _shared_floor(scores: Sequence[Worth]) -> float | None:
    floors = {round(each.zero_baseline, 12) for each in scores}
    return floors.pop() if len(floors) == 1 else None
