"""The files that `pilot score` leaves in a run's directory."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import attrs

from engine_bridge import Board
from pilot._errors import UsageError
from pilot._files import write_csv, write_json
from pilot._results.baseline import baseline_label
from pilot._results.score_summary import FORMAT, TRANSITIONS, ScoreSummary, summarize
from pilot._results.scored_run import ScoredRun, load_scored_run
from pilot._results.usage import MEASURES, usage_by_household
from pilot._run.directory import RunDirectory

_SCORE_FILE = "score.json"
_ROW_COLUMNS = (
    "scenario_id",
    "variable",
    "reference",
    "arm1",
    "arm2",
    "arm1_hit",
    "arm2_hit",
    "program",
)
_PROGRAM_COLUMNS = (
    "program",
    "scored_outputs",
    "arm1_hits",
    "arm2_hits",
    "arm1_rate",
    "arm2_rate",
    "change_pp",
)

Table = tuple[Sequence[str], Iterable[Sequence[object]]]


def score_run(
    directory: RunDirectory,
    board: Board,
    *,
    baseline: Path | None = None,
    complete_only: bool = False,
) -> ScoreSummary:
    run = load_scored_run(directory, board, baseline=baseline, complete_only=complete_only)
    return write_score(run)


def write_score(run: ScoredRun) -> ScoreSummary:
    folder = run.source.directory.path
    require_outside_boards(folder / _SCORE_FILE)
    summary = summarize(run)
    tables = {
        "scored_rows.csv": _scored_rows(run),
        "per_program.csv": _per_program(summary),
        "flips_by_program.csv": _flips(summary),
        "household_scores.csv": _household_scores(run),
        "usage_by_household.csv": _usage(run),
    }
    for name, (columns, rows) in tables.items():
        write_table(folder / name, columns, rows, simulated=run.simulated)
    write_json(folder / _SCORE_FILE, attrs.asdict(summary))
    return summary


def write_table(
    path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]], *, simulated: bool
) -> None:
    """A CSV file. A simulated one says so on every row, since rows get pasted elsewhere."""
    if simulated:
        columns, rows = [*columns, "simulated"], ([*row, True] for row in rows)
    write_csv(path, columns, rows)


def require_outside_boards(path: Path) -> None:
    for folder in path.resolve().parents:
        if (folder / "scenarios.csv").exists() and (folder / "reference_outputs.csv").exists():
            raise UsageError(f"{path} is inside the board {folder}, where nothing is ever written.")


def last_baseline(directory: RunDirectory) -> Path | None:
    """The `--baseline` that the run was last scored with, if any."""
    path = directory.path / _SCORE_FILE
    try:
        stored = json.loads(path.read_bytes())
        newer = stored.get("format", FORMAT) > FORMAT
        relative = stored.get("baseline_path")
        baseline = directory.path / relative if relative else None
    except FileNotFoundError:
        return None
    except (ValueError, TypeError, AttributeError) as error:
        raise UsageError(f"{path} is damaged. `pilot score` writes it again.") from error
    if newer:
        raise UsageError(
            f"{path} has format {stored['format']}, and this pilot reads up to {FORMAT}. "
            "Upgrade policybench-pilot."
        )
    if baseline and not baseline.is_dir():
        raise UsageError(
            f"{directory.path} was scored against {baseline}, which is no longer there. "
            "Give --baseline, or run `pilot score` without one."
        )
    return baseline


def _scored_rows(run: ScoredRun) -> Table:
    rows = []
    for row in run.arm2.rows:
        before = run.arm1_row(row.scenario_id, row.variable)
        answers = (before and before.answer, row.answer)
        hits = (before and before.credit == 1, row.credit == 1)
        rows.append((row.scenario_id, row.variable, row.reference, *answers, *hits, row.program))
    return _ROW_COLUMNS, rows


def _per_program(summary: ScoreSummary) -> Table:
    rows = [[getattr(row, column) for column in _PROGRAM_COLUMNS] for row in summary.programs]
    return _PROGRAM_COLUMNS, rows


def _flips(summary: ScoreSummary) -> Table:
    rows = [(row.program, *map(row.transitions.get, TRANSITIONS)) for row in summary.programs]
    return ("program", *TRANSITIONS), rows


def _household_scores(run: ScoredRun) -> Table:
    before = run.arm1.households if run.arm1 else {}
    rows = [(id, before.get(id), after) for id, after in run.arm2.households.items()]
    return ("scenario_id", baseline_label(run.source), run.label), rows


def _usage(run: ScoredRun) -> Table:
    rows = [
        (record.scenario_id, record.status, record.cap_hit, *map(usage.get, MEASURES))
        for record, usage in zip(run.records, usage_by_household(run), strict=True)
    ]
    return ("scenario_id", "status", "arm2_cap_hit", *MEASURES), rows
