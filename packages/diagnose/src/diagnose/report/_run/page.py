"""A scored and diagnosed run as one page."""

from collections.abc import Iterator

from diagnose._diagnoses.summary import DiagnosisSummary
from diagnose._scores.scored_run import ScoredRun
from diagnose._scores.summarizing import WRONG_ANSWER
from diagnose._scores.summary import ScoreSummary
from diagnose.report._causes import GAINED, GAINED_AXIS, coverage
from diagnose.report._common import (
    ROWS_SHOWN,
    bar_chart,
    capitalized,
    column_series,
    held_note,
    miss_anchor,
    row_chart,
    suspect_section,
    without_paths,
)
from diagnose.report._pages.page import Page, Section, Tile
from diagnose.report._run import tables
from diagnose.report._run.households import household_section
from diagnose.report._run.misses import miss_section
from diagnose.report._scores import score_chart
from diagnose.report.wording import chance, counted, gain, interval, plural, points, spend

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
    if diagnosis.undiagnosed:
        notes.append(f"Not diagnosed: {'; '.join(diagnosis.undiagnosed)}.")
    sections = [
        *_overview(run, diagnosis),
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
        notes=without_paths(notes, {str(each.path): each.path.name for each in run.runs}),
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
    if paired := score.difference:
        details = [
            f"95% interval {interval(paired.interval, signed=True)}",
            f"p {chance(paired.p)}, on {plural(paired.households, 'household')}",
        ]
        yield Tile("Difference", gain(paired.difference), "points", details)
    mark = "Simulated cost" if score.simulated else "Cost"
    if cost := score.usage["cost_usd"]:
        before = score.baseline_usage.get("cost_usd")
        details = [f"{spend(before.mean)} without tools"] if before else []
        yield Tile(f"{mark} a household", spend(cost.mean), details=details)
    if score.spent_usd is not None or not run.run.imported:
        details = [f"For {plural(len(run.run.records), 'household')}", *held_note(score.held_usd)]
        yield Tile(f"{mark} of the run", spend(score.spent_usd), details=details)


def _overview(run: ScoredRun, diagnosis: DiagnosisSummary) -> Iterator[Section]:
    score = run.summary
    table = tables.scores(score)
    chart = score_chart(table, score.summary)
    yield Section(table.title, text=" ".join(_outcomes(run)), tables=[table], charts=[chart])

    if (table := tables.causes(diagnosis)).rows:
        yield Section(
            table.title,
            name="causes",
            short="Causes",
            text=_findings(diagnosis),
            tables=[table],
            charts=[bar_chart(table.first(ROWS_SHOWN * 3), GAINED, GAINED_AXIS)],
            shown=ROWS_SHOWN,
        )
    elif diagnosis.misses:
        yield Section("Causes", text=coverage([diagnosis]))
    yield _programs(score, *_arm_names(run))
    if (table := tables.changed_sides(score)).rows:
        yield Section(table.title, name=table.name, tables=[table], shown=ROWS_SHOWN)
    if run.run.has_calculator:
        yield _calls(score)
    if (table := tables.luck(diagnosis)).rows:
        yield Section(table.title, name="luck", short="Luck", tables=[table], shown=ROWS_SHOWN // 2)


def _outcomes(run: ScoredRun) -> Iterator[str]:
    if not run.run.imported:
        yield f"Households: {counted(run.summary.statuses)}."
    yield misses_by_outcome(run.summary)
    if run.run.has_calculator and not run.summary.baseline:
        yield "There are no answers of this model without tools to set beside these."


def misses_by_outcome(score: ScoreSummary) -> str:
    unanswered = dict(score.misses_by_outcome)
    wrong = plural(unanswered.pop(WRONG_ANSWER), "wrong answer")
    if unanswered:
        return f"Misses: {wrong}; no answer, by status: {counted(unanswered)}."
    return f"Misses: {wrong}."


def _findings(diagnosis: DiagnosisSummary) -> str:
    if not (total := sum(diagnosis.findings.values())):
        return ""
    parts = (f"{diagnosis.findings.get(n, 0):,} {n} ({means})" for n, means in _FINDINGS.items())
    old = any(cause.name == "old_law" for cause in diagnosis.causes)
    but = ", leaving aside answers that are the old law's value" if old else ""
    return f"Of {plural(total, 'miss')} worked out by hand{but}: {', '.join(parts)}."


def _programs(score: ScoreSummary, before: str, after: str) -> Section:
    if score.baseline:
        table = tables.programs(score, before, after)
        series = [
            column_series(table, before, "ring", name=before),
            column_series(table, after, "dot", name=after),
        ]
    else:
        table = tables.programs(score, before, "Right")
        series = [column_series(table, "Right", "dot")]
    chart = row_chart(table, "Percent of outputs right", *series)
    return Section(table.title, name="programs", short="Programs", tables=[table], charts=[chart])


def _calls(score: ScoreSummary) -> Section:
    text = "The model never called the calculator."
    if score.tool_use.calls:
        text = (
            f"{tables.calculations(score)} Households in which all failed: "
            f"{score.tool_use.households_with_no_successful_call:,}. Households that used every "
            f"calculation turn: {score.cap_hit_households:,}."
        )
    tallies = list(tables.failed_calls(score))
    charts = [bar_chart(table, "Times", "Times") for table in tallies]
    return Section("Tool calls", name="calls", text=text, tables=tallies, charts=charts)
