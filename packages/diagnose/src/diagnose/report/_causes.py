"""The table of causes, for one run and across several."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from diagnose._diagnoses.causes import Cause
from diagnose._diagnoses.summary import DiagnosisSummary
from diagnose.report import cells
from diagnose.report._charts.rows import bar_chart
from diagnose.report._pages.page import ROWS_SHOWN, Section
from diagnose.report._tables.table import Table
from diagnose.report.wording import cost, plural, whose

HOW_TO_READ = (
    "A miss can have several causes. It counts as mended where mending this cause alone would make "
    "it a hit, and the points gained are those misses', over the households that were answered."
)
_GAINED = "Points gained"
_Cause = TypeVar("_Cause", bound=Cause)


def cause_table(
    causes: Sequence[_Cause],
    *,
    link: Callable[[_Cause], str],
    runs: Callable[[_Cause], int],
    arm: Callable[[_Cause], str | None] = lambda _: None,
    count_models: bool,
    **about: Any,
) -> Table:
    """`runs` gives the number of runs that a cause's points are the mean of."""
    return Table.of(
        causes,
        {
            "Cause": lambda cause: cells.linked(cause.label, link(cause)),
            "Arm": arm,
            _GAINED: lambda cause: gained(cause, runs(cause)),
            "Mended": lambda cause: None if cause.gain is None else len(cause.mended),
            "Misses": lambda cause: len(cause.misses),
            "Models": lambda cause: len(cause.models) if count_models else None,
            "Whose doing": lambda cause: whose(cause.blame),
        },
        name="causes",
        **about,
    )


def cause_section(table: Table, notes: Sequence[str], text: str = "") -> Section | None:
    """Where no cause was found there is no table, and only `notes` on how much is unexplained."""
    if not table.rows:
        return Section("Causes", text=" ".join(notes)) if notes else None
    axis = "Points gained by mending it alone, of 100"
    chart = bar_chart(table.first(3 * ROWS_SHOWN), _GAINED, axis)
    return Section.of(table, chart, short="Causes", text=text, shown=ROWS_SHOWN)


def gained(cause: Cause, runs: int) -> cells.Cell:
    """Where the gain cannot be told, its bound is shown, and is no number for a chart."""
    if cause.gain is not None:
        return cells.lost(cause.gain)
    at_most = sum(miss.score_cost for miss in cause.misses) / runs
    return cells.Cell(f"at most {cost(at_most)}", None)


def coverage(diagnoses: Sequence[DiagnosisSummary]) -> str:
    """How much of what was missed the causes speak for."""
    missed = sum(len(each.misses) for each in diagnoses)
    left = [miss for each in diagnoses for miss in each.unexplained]
    found = f"Causes were found for {missed - len(left):,} of {plural(missed, 'miss')}."
    if not left:
        return found
    runs = sum(len(each.models) for each in diagnoses)
    points = cost(sum(miss.score_cost for miss in left) / runs)
    bare = sum(miss.follows == "none" for miss in left)
    return (
        f"{found} Not explained: {len(left):,}, worth {points} points{' a run' if runs > 1 else ''}"
        + (f", and the model shows no working in {bare:,} of them." if bare else ".")
    )
