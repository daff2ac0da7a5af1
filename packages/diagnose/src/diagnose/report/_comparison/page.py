"""Runs side by side: the one page of a comparison, a study and a predictions file."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import attrs

from diagnose._comparisons.comparison import Comparison
from diagnose._comparisons.entrants import Entrant
from diagnose._statistics.differences import ScoreDifference
from diagnose.report._charts.chart import Chart
from diagnose.report._charts.series import Point, Series
from diagnose.report._common import (
    ROWS_SHOWN,
    SCORE_AXIS,
    capitalized,
    column_series,
    held_note,
    row_chart,
    suspect_section,
    without_paths,
)
from diagnose.report._comparison import tables
from diagnose.report._comparison.causes import cause_sections
from diagnose.report._comparison.findings import Findings
from diagnose.report._pages.page import Listing, Page, Section, Tile
from diagnose.report._scores import score_chart
from diagnose.report._tables.table import Table
from diagnose.report.wording import chance, gain, interval, plural, points, spend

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
    if findings.undiagnosed:
        notes.append(f"Not diagnosed: {'; '.join(findings.undiagnosed)}.")
    first, stop, rest = comparison.conclusion.partition(". ")
    basis = f"{findings.name}, on {comparison.coverage} (board {comparison.board_identity[:12]})."
    is_long = len(comparison.differences) > _MOST_PAIRS
    return Page(
        title=findings.name,
        headline=first + stop.strip(),
        text=rest,
        basis=f"{basis} {spending(comparison)}".strip(),
        tiles=list(_tiles(comparison)),
        notes=without_paths(notes, names),
        sections=list(filter(None, _sections(findings, names, links or {}))),
        appendix=list(filter(None, [tables.pairs(comparison)])) if is_long else (),
        simulated=comparison.simulated,
    )


def as_findings(compared: Comparison | Findings) -> Findings:
    if isinstance(compared, Findings):
        return compared
    runs = sum(len(entrant.runs) for entrant in compared.entrants)
    return Findings(name=f"{plural(runs, 'run')} compared", comparison=compared)


def spending(comparison: Comparison) -> str:
    if comparison.spent_usd is None:
        return ""
    cost = "; ".join([spend(comparison.spent_usd), *held_note(comparison.held_usd)])
    return f"{'Simulated cost' if comparison.simulated else 'Cost'} of these runs: {cost}."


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
    ends = f"95% interval {interval(effect.interval, signed=True)}"
    yield Tile("Difference", gain(effect.difference), "points", [ends, f"p {chance(effect.p)}"])
    if cost := tables.extra_cost(effect.extra_cost_per_household_usd):
        yield Tile("Extra cost", cost.text, "a household")


def _sections(
    findings: Findings, names: Mapping[str, str], links: Mapping[str, str]
) -> Iterator[Section | None]:
    comparison = findings.comparison
    for found in tables.effects_by_arm(comparison):
        table = tables.effects(comparison, found)
        yield _of(table, capitalized(found[0].arm_words), _difference_chart(table, found))
    table = tables.ranking(comparison, links)
    yield _of(table, table.title, score_chart(table, comparison.entrants))
    if costs := tables.costs(comparison):
        cost = _of(costs, "Cost", _cost_chart(comparison, costs), shown=ROWS_SHOWN)
        yield attrs.evolve(cost, name="cost")
    yield from cause_sections(findings, links)
    yield suspect_section(findings.suspects)
    yield _pairs(comparison)
    table = tables.programs(comparison)
    yield _of(table, "Programs", shown=ROWS_SHOWN if table.columns[0] == "Label" else None)
    if repeated := [each for each in comparison.entrants if each.spread]:
        lists = [
            tables.repeats(comparison, each, number) for number, each in enumerate(repeated, 1)
        ]
        yield Listing("Repeats", tables=lists, forms=(".csv",), template="repeats.html", values={})
    yield _of(tables.runs(comparison, names, links), "Runs", shown=ROWS_SHOWN)


def _of(table: Table, short: str, *charts: Chart, shown: int | None = None) -> Section:
    return Section(
        table.title, name=table.name, short=short, tables=[table], charts=charts, shown=shown
    )


def _pairs(comparison: Comparison) -> Section | None:
    found: Sequence[ScoreDifference] = comparison.differences
    if len(found) <= _MOST_PAIRS:
        table = tables.pairs(comparison)
        return _of(table, "Pairs", _difference_chart(table, found)) if table else None
    text = f"The comparison's JSON has all {len(found):,} pairs."
    found = [pair for pair in found if pair.label == comparison.entrants[0].label]
    table = tables.leads(comparison, found)
    section = _of(table, "Pairs", _difference_chart(table, found), shown=ROWS_SHOWN)
    return attrs.evolve(section, text=text)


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
    return row_chart(table, axis, *(each for each in series if each.points), zero=True)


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
        low, high = (round(100 * end, 4) for end in each.interval)
        label = "" if is_crowded and each.label not in notable else name
        return Point(costs[each.label], round(100 * each.score, 4), (low, high), label)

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
