"""A score in the terminal."""

from diagnose import ModelScores, Rescoring, ScoreSummary
from pilot._screens.comparison import show_caveats
from pilot._screens.figures import answer, chance, counted, gain, interval, plural, points, spend
from pilot._screens.terminal import say, table

_CHANGES_SHOWN = 20


def show_score(summary: ScoreSummary) -> None:
    _print_score(summary)
    say()
    _print_programs(summary)
    if summary.rescored and summary.rescored.changed_sides:
        say()
        _print_changed_sides(summary.rescored)
    say()
    for caveat in summary.caveats:
        say(caveat)


def show_model_scores(scores: ModelScores) -> None:
    table(
        ("Model", "Score", "95% interval", "Right outputs", "Absent rows"),
        [
            (
                each.model,
                points(each.weighted_exact),
                interval(each.bounded_interval),
                f"{each.hits:,} of {each.total_n:,}",
                f"{each.absent_rows:,}",
            )
            for each in scores.summary
        ],
        title=f"{plural(len(scores.summary), 'model')}{' (simulated)' * scores.simulated} on "
        f"{plural(scores.households, 'household')}",
    )
    show_caveats(scores.caveats)


def _print_score(summary: ScoreSummary) -> None:
    """The headline, without its caveats."""
    mark = " (simulated)" if summary.simulated else ""
    table(
        ("", "Score", "95% interval", "Right outputs", "Households"),
        [
            (
                arm.model,
                points(arm.weighted_exact),
                interval(arm.bounded_interval),
                f"{summary.unweighted_hits[arm.arm]:,} of {arm.total_n:,}",
                f"{arm.households:,} of {summary.board_households:,}",
            )
            for arm in summary.summary
        ],
        title=f"{summary.label}{mark}{', rescored' * bool(summary.rescored)}: {summary.coverage}",
    )
    say()
    if paired := summary.difference:
        say(
            f"Difference: {gain(paired.difference)} points "
            f"({interval(paired.interval, signed=True)}; p {chance(paired.p)}), paired over "
            f"{plural(summary.household_bootstrap.households, 'household')}; "
            f"{plural(summary.transitions['miss->hit'], 'output')} fixed, "
            f"{summary.transitions['hit->miss']:,} broken."
        )
    else:
        say("No baseline: the board has no frozen answers of this model here. See --baseline.")
    say(f"Statuses: {counted(summary.statuses)}.")
    unanswered = dict(summary.misses_by_outcome)
    say(
        f"Misses: {plural(unanswered.pop('wrong_answer'), 'wrong answer')}"
        + (f"; no answer, by status: {counted(unanswered)}." if unanswered else ".")
    )
    use = summary.tool_use
    if use.calls:
        kinds = f" ({counted(use.failed_calls_by_kind)})" if use.failed_calls else ""
        say(
            f"Calculations: {use.failed_calls:,} of {use.calls:,} failed{kinds}; the first one "
            f"worked in {use.first_call_succeeded:,} of {use.households_using_tool:,} households."
        )
    if searched := summary.contamination:
        say(
            f"Web searches: {searched.queries:,}, which mention the benchmark in "
            f"{plural(len(searched.households), 'household')}. "
            f"Score without those: {points(searched.score_without)}."
        )
    say(f"Cost{mark}: {spend(summary.spent_usd)}.")


def _print_programs(summary: ScoreSummary) -> None:
    columns = ["Program", "Outputs", "% right"]
    rows: list[list[object]] = [
        [row.program, row.scored_outputs, points(row.arm2_rate)] for row in summary.programs
    ]
    if summary.baseline:
        columns += ["Baseline", "Fixed", "Broken"]
        for cells, row in zip(rows, summary.programs, strict=True):
            cells += [points(row.arm1_rate), *map(row.transitions.get, ("miss->hit", "hit->miss"))]
    table(columns, rows)


def _print_changed_sides(rescored: Rescoring) -> None:
    changes = rescored.changed_sides
    table(
        ("Household", "Output", "Answer", "Old reference", "New reference", "Now"),
        [
            (
                change.scenario_id,
                change.variable,
                answer(change.answer, change.binary),
                answer(change.old_reference, change.binary),
                answer(change.reference, change.binary),
                "hit" if change.hit else "miss",
            )
            for change in changes[:_CHANGES_SHOWN]
        ],
        title="Answers that changed sides",
    )
    if len(changes) > _CHANGES_SHOWN:
        say(f"changed_sides.csv has the other {len(changes) - _CHANGES_SHOWN:,}.")
