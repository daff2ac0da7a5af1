"""Runs side by side: the one page of a comparison, a study and a predictions file."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import attrs

from diagnose._comparisons.comparison import Comparison
from diagnose._comparisons.entrants import Entrant
from diagnose._statistics.differences import ScoreDifference
from diagnose.report import cells
from diagnose.report._charts.chart import Chart
from diagnose.report._charts.rows import column_series, row_chart
from diagnose.report._charts.series import Point, Series
from diagnose.report._comparison import tables
from diagnose.report._comparison.causes import cause_sections
from diagnose.report._comparison.findings import Findings, as_findings
from diagnose.report._pages.page import ROWS_SHOWN, Listing, Page, Section, Tile, page_notes
from diagnose.report._scores import SCORE_AXIS, difference_tile, score_chart
from diagnose.report._suspects import suspect_section
from diagnose.report._tables.table import Table
from diagnose.report.wording import capitalized, points

# Fifty labels make 1,225 pairs, which nobody reads.
_MOST_PAIRS = 28
_MOST_NAMED_POINTS = 14


def comparison_page(
    compared: Comparison | Findings, *, links: Mapping[str, str] | None = None
) -> Page:
    """The page of a comparison. `links` takes a run's `directory` to the address of its report."""
    findings = as_findings(compared)
    comparison, names = findings.comparison, _short_names(findings.comparison)
    notes = [*comparison.caveats, *comparison.damaged_records]
    first, stop, rest = comparison.conclusion.partition(". ")
    basis = f"{findings.name}, on {comparison.coverage} (board {comparison.board_identity[:12]})."
    return Page(
        title=findings.name,
        headline=first + stop.strip(),
        text=rest,
        basis=f"{basis} {tables.spending(comparison)}".strip(),
        tiles=list(_tiles(comparison)),
        notes=page_notes(notes, findings.undiagnosed, names),
        sections=list(filter(None, _sections(findings, names, links or {}))),
        appendix=lambda: _appendix(comparison),
        simulated=comparison.simulated,
    )


def _appendix(comparison: Comparison) -> list[Table]:
    if len(comparison.differences) <= _MOST_PAIRS:
        return []
    return [attrs.evolve(tables.pairs(comparison), forms=(".csv",))]


def _short_names(comparison: Comparison) -> dict[str, str]:
    """Each run's directory as seen from the folder that holds them all."""
    runs = [run.directory for entrant in comparison.entrants for run in entrant.runs]
    paths = {directory: Path(directory).resolve() for directory in runs}
    within = os.path.commonpath([path.parent for path in paths.values()])
    return {directory: path.relative_to(within).as_posix() for directory, path in paths.items()}


def _tiles(comparison: Comparison) -> Iterator[Tile]:
    """The figures of a lone effect. Those of several are the first table."""
    if len(comparison.comparisons) != 1:
        return
    (effect,) = comparison.comparisons
    yield Tile(capitalized(effect.control_words), points(effect.against_score), "of 100")
    yield Tile(capitalized(effect.arm_words), points(effect.score), "of 100")
    yield difference_tile(effect)
    if cost := tables.extra_cost(effect.extra_cost_per_household_usd):
        yield Tile("Extra cost", cost.text, "a household")


def _sections(
    findings: Findings, names: Mapping[str, str], links: Mapping[str, str]
) -> Iterator[Section | None]:
    comparison = findings.comparison
    for found in tables.effects_by_arm(comparison):
        table = tables.effects(comparison, found)
        chart = _difference_chart(table, found)
        yield Section.of(table, chart, short=capitalized(found[0].arm_words))
    table = tables.ranking(comparison, links)
    yield Section.of(table, score_chart(table, comparison.entrants))
    if costs := tables.costs(comparison):
        chart = _cost_chart(comparison, costs)
        yield Section.of(costs, chart, name="cost", short="Cost", shown=ROWS_SHOWN)
    yield from cause_sections(findings, links)
    yield suspect_section(findings.suspects)
    yield _pairs(comparison)
    table = tables.programs(comparison)
    shown = ROWS_SHOWN if table.columns[0] == "Label" else None
    yield Section.of(table, short="Programs", shown=shown)
    if repeats := tables.repeats(comparison):
        yield Listing("Repeats", tables=repeats, values={})
    yield Section.of(tables.runs(comparison, names, links), short="Runs", shown=ROWS_SHOWN)


def _pairs(comparison: Comparison) -> Section | None:
    count = len(comparison.differences)
    leader = comparison.entrants[0].label if count > _MOST_PAIRS else None
    table = tables.pairs(comparison, leader)
    chart = _difference_chart(table, tables.pairs_of(comparison, leader))
    if not leader:
        return Section.of(table, chart, short="Pairs")
    text = f"The comparison's JSON has all {count:,} pairs."
    return Section.of(table, chart, short="Pairs", text=text, shown=ROWS_SHOWN)


def _difference_chart(table: Table, found: Sequence[ScoreDifference]) -> Chart:
    every = column_series(table, "Difference", "dot").points
    shown = [point for point, each in zip(every, found, strict=True) if each.significant]
    unclear = [point for point, each in zip(every, found, strict=True) if not each.significant]
    test = "Holm's p" if "p (Holm)" in table.columns else "p"
    series = [
        Series(f"{test} is 0.05 or less", shown, "dot"),
        Series("Cannot be told from chance", unclear, "ring"),
    ]
    axis = "Difference in points, with its 95% interval"
    return row_chart(table, axis, *(each for each in series if each.points), x_lines={"": 0})


def _cost_chart(comparison: Comparison, table: Table) -> Chart:
    costs = {
        each.label: round(cost, 8)
        for each in comparison.entrants
        if (cost := each.cost_per_household_usd) is not None
    }
    priced = [each for each in comparison.entrants if each.label in costs]
    notable = {*comparison.frontier, comparison.cheapest_of_best}
    is_crowded = len(priced) > _MOST_NAMED_POINTS
    # A point's shape gives its arm, so the model's name is enough unless two cards share it.
    by_model = len({(each.model, each.arm) for each in priced}) == len(priced)

    def point(each: Entrant) -> Point:
        name = each.model if by_model else each.label
        low, high = map(cells.of_100, each.interval)
        label = "" if is_crowded and each.label not in notable else name
        return Point(costs[each.label], cells.of_100(each.score), (low, high), label)

    points_by_label = {each.label: point(each) for each in priced}
    series = [
        Series(capitalized(words), found)
        for arm, words in comparison.arms.items()
        if (found := [points_by_label[each.label] for each in priced if each.arm == arm])
    ]
    frontier = [points_by_label[label] for label in comparison.frontier]
    if len(frontier) > 1:
        series.append(Series("Frontier", [Point(each.x, each.y) for each in frontier], "line"))
    is_log = 0 < 10 * min(costs.values()) <= max(costs.values())
    return Chart(
        name=table.name,
        title=table.title,
        notes=[*table.notes, "Only the frontier is named."] if is_crowded else table.notes,
        series=series,
        x_label="Cost a household, log scale" if is_log else "Cost a household",
        y_label=SCORE_AXIS,
        x_format="${:,.10g}",
        log_x=is_log,
    )
