"""A scored and diagnosed run as one page."""

from collections.abc import Iterator

from diagnose._diagnoses.summary import DiagnosisSummary
from diagnose._scores.scored_run import ScoredRun
from diagnose._scores.summary import ScoreSummary
from diagnose.report._addresses import miss_anchor
from diagnose.report._causes import cause_section, coverage
from diagnose.report._charts.rows import bar_chart, column_series, row_chart
from diagnose.report._pages.page import ROWS_SHOWN, Page, Section, Tile, page_notes
from diagnose.report._run import tables
from diagnose.report._run.households import household_section
from diagnose.report._run.misses import miss_section
from diagnose.report._scores import difference_tile, score_chart
from diagnose.report._suspects import suspect_section
from diagnose.report.wording import capitalized, counted, held, interval, plural, points, spend

_FINDINGS = {
    "reproduced": "the named causes give the model's answer",
    "located": "they leave under a quarter of the gap",
    "unexplained": "the model is charged with nothing",
}


def run_report(
    run: ScoredRun, diagnosis: DiagnosisSummary, *, parent: tuple[str, str] | None = None
) -> Page:
    """The report of one run. `parent` is the name and the address of its study's page."""
    score = run.summary
    anchors = {miss_anchor(miss.scenario_id, miss.variable) for miss in diagnosis.misses}
    notes = [*score.caveats, *score.damaged_records, *diagnosis.damaged]
    names = {str(each.path): each.path.name for each in run.runs}
    scores = tables.scores(score)
    unexplained = [coverage([diagnosis])] if diagnosis.misses else []
    sections = [
        Section.of(scores, score_chart(scores, score.summary), text=" ".join(_outcomes(run))),
        cause_section(tables.causes(diagnosis), unexplained, _findings(diagnosis)),
        _programs(score, *_arm_names(run)),
        Section.of(tables.changed_sides(score), shown=ROWS_SHOWN),
        _calls(score) if run.run.has_calculator else None,
        Section.of(tables.luck(diagnosis), short="Luck", shown=ROWS_SHOWN // 2),
        suspect_section(diagnosis.suspects, anchors),
        miss_section(run, diagnosis),
        household_section(run, anchors),
    ]
    return Page(
        title=f"{run.label}, rescored" if score.rescored else run.label,
        headline=_headline(run),
        basis=f"{run.label}, {run.run.arm_words}, on {score.coverage} "
        f"(board {score.board_identity[:12]}).",
        tiles=list(_tiles(run)),
        notes=page_notes(notes, diagnosis.undiagnosed, names),
        sections=list(filter(None, sections)),
        parent=parent,
        simulated=run.simulated,
    )


def _headline(run: ScoredRun) -> str:
    score = run.summary
    if not (paired := score.difference):
        return f"{run.run.model} scores {points(score.of_run.score)} {run.run.arm_words}."
    before = run.baseline_run.arm_words if run.baseline_run else "in its answers on the board"
    sentence = (
        f"{run.run.model} scores {points(paired.score)} {run.run.arm_words}, and "
        f"{points(paired.against_score)} {before}"
    )
    if paired.households < score.of_run.households:
        return f"{sentence}, on the {plural(paired.households, 'household')} that both have."
    return f"{sentence}."


def _arm_names(run: ScoredRun) -> tuple[str, str]:
    """What the baseline and the run are called."""
    if run.run.has_calculator:
        return "Without tools", capitalized(run.run.arm_words)
    return "Baseline", "This run" if run.summary.baseline else "Score"


def _tiles(run: ScoredRun) -> Iterator[Tile]:
    score = run.summary
    for name, arm in zip(_arm_names(run), (score.of_baseline, score.of_run), strict=True):
        if arm:
            details = [
                f"95% interval {interval(arm.bounded_interval)}",
                f"{arm.households:,} of {plural(score.board_households, 'household')}",
                f"Answering zero scores {points(arm.zero_baseline)}",
            ]
            if arm is score.of_run and score.contamination and score.contamination.households:
                clean = points(score.contamination.score_without)
                details.append(f"{clean} without the contaminated households")
            yield Tile(name, points(arm.score), "of 100", details)
    if score.difference:
        yield difference_tile(score.difference)
    mark = "Simulated cost" if score.simulated else "Cost"
    if cost := score.usage["cost_usd"]:
        before = score.baseline_usage.get("cost_usd")
        details = [f"{spend(before.mean)} without tools"] if before else []
        yield Tile(f"{mark} a household", spend(cost.mean), details=details)
    if score.spent_usd is not None or not run.run.imported:
        details = [f"For {plural(len(run.run.records), 'household')}", *held(score.held_usd)]
        yield Tile(f"{mark} of the run", spend(score.spent_usd), details=details)


def _outcomes(run: ScoredRun) -> Iterator[str]:
    if not run.run.imported:
        yield f"Households: {counted(run.summary.statuses)}."
    yield tables.misses_by_outcome(run.summary)
    if run.run.has_calculator and not run.summary.baseline:
        yield "There are no answers of this model without tools to set beside these."


def _findings(diagnosis: DiagnosisSummary) -> str:
    if not (total := sum(diagnosis.findings.values())):
        return ""
    parts = (f"{diagnosis.findings.get(n, 0):,} {n} ({means})" for n, means in _FINDINGS.items())
    old = any(cause.name == "old_law" for cause in diagnosis.causes)
    but = ", leaving aside answers that are the old law's value" if old else ""
    return f"Of {plural(total, 'miss')} worked out by hand{but}: {', '.join(parts)}."


def _programs(score: ScoreSummary, before: str, after: str) -> Section | None:
    table = tables.programs(score, before, after if score.baseline else "Right")
    series = (
        [column_series(table, before, "ring", before), column_series(table, after, "dot", after)]
        if score.baseline
        else [column_series(table, "Right", "dot")]
    )
    chart = row_chart(table, "Percent of outputs right", *series)
    return Section.of(table, chart, short="Programs")


def _calls(score: ScoreSummary) -> Section:
    text = "The model never called the calculator."
    if score.tool_use.calls:
        text = (
            f"{tables.calculations(score)} Households in which all failed: "
            f"{score.tool_use.households_with_no_successful_call:,}. Households that used every "
            f"calculation turn: {score.cap_hit_households:,}."
        )
    tallies = list(tables.failed_calls(score))
    charts = [bar_chart(table, "Times") for table in tallies]
    return Section("Tool calls", name="calls", text=text, tables=tallies, charts=charts)
