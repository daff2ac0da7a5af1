from pathlib import Path

import attrs

from pilot._errors import FAULT_FOUND, FINE
from pilot._options import AsJson, BoardOption, OutDir
from pilot._results.score_summary import WRONG_ANSWER, ScoreSummary
from pilot._results.scoring import score_run
from pilot._run.directory import RunDirectory
from pilot._screens.figures import counted, gain, interval, plural, points, spend
from pilot._screens.terminal import print_json, say, table, warn


def score(
    out_dir: OutDir,
    *,
    board: BoardOption = None,
    baseline: Path | None = None,
    complete_only: bool = False,
    as_json: AsJson = False,
) -> int:
    """Score a run, beside the same model without tools. Never loads the engine.

    Parameters
    ----------
    baseline
        A run of the same model with `--arm none`. By default, the model's rows in the board's
        predictions.csv, if there are any.
    complete_only
        Keep only households that the model finished. This selects on the outcome.
    """
    directory = RunDirectory(out_dir)
    summary = score_run(
        directory, directory.board(board), baseline=baseline, complete_only=complete_only
    )
    for message in summary.damaged_records:
        warn(f"skipped: {message}")
    if as_json:
        print_json(attrs.asdict(summary))
    else:
        print_score(summary)
        say()
        _print_programs(summary)
        say()
        for caveat in summary.caveats:
            say(caveat)
        say(f"Wrote score.json and five tables in {out_dir}")
    return FAULT_FOUND if summary.damaged_records else FINE


def print_score(summary: ScoreSummary) -> None:
    """The headline, without its caveats."""
    mark = " (simulated)" if summary.simulated else ""
    table(
        ("", "Score", "95% interval", "Right outputs", "Households"),
        [
            (
                arm.model,
                points(arm.weighted_exact),
                interval(arm.interval),
                f"{summary.unweighted_hits[arm.arm]:,} of {arm.total_n:,}",
                f"{arm.households:,} of {summary.board_households:,}",
            )
            for arm in summary.summary
        ],
        title=f"{summary.label}{mark}: {summary.coverage}",
    )
    say()
    paired = summary.household_bootstrap
    if summary.baseline:
        say(
            f"Difference: {gain(paired.difference)} points "
            f"({interval(paired.difference_interval, signed=True)}), paired over "
            f"{plural(paired.households, 'household')}; "
            f"{plural(summary.transitions['miss->hit'], 'output')} fixed, "
            f"{summary.transitions['hit->miss']:,} broken."
        )
    else:
        say("No baseline: the board has no frozen answers of this model here. See --baseline.")
    say(f"Statuses: {counted(summary.statuses)}.")
    unanswered = {k: n for k, n in summary.misses_by_outcome.items() if k != WRONG_ANSWER}
    say(
        f"Misses: {plural(summary.misses_by_outcome[WRONG_ANSWER], 'wrong answer')}"
        + (f"; no answer, by status: {counted(unanswered)}." if unanswered else ".")
    )
    use = summary.tool_use
    if use.calls:
        kinds = f" ({counted(use.failed_calls_by_kind)})" if use.failed_calls else ""
        say(
            f"Calculations: {use.failed_calls:,} of {use.calls:,} failed{kinds}; the first one "
            f"worked in {use.first_call_succeeded:,} of {use.households_using_tool:,} households."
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
