"""The files that `pilot score` leaves in a run's directory."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import attrs
from attrs.validators import instance_of

from diagnose import ChangedSide, Run, ScoredRun, ScoreSummary
from engine_bridge import Board
from pilot._errors import UsageError
from pilot._files import write_csv, write_json
from pilot._results.opening import rescored_folder, results_folder
from pilot._run.directory import RunDirectory
from pilot._run.manifest import read_stored

_TRANSITIONS = ("hit->hit", "hit->miss", "miss->hit", "miss->miss")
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


@attrs.frozen
class _StoredScore:
    baseline_path: Any = attrs.field(default=None, validator=instance_of(str | None))


def write_score(run: ScoredRun) -> ScoreSummary:
    folder = results_folder(run)
    require_outside_boards(folder / _SCORE_FILE)
    for name, (columns, rows) in score_tables(run).items():
        write_table(folder / name, columns, rows, simulated=run.simulated)
    write_json(folder / _SCORE_FILE, attrs.asdict(run.summary))
    return run.summary


def score_tables(run: ScoredRun) -> dict[str, Table]:
    tables = {
        "scored_rows.csv": _scored_rows(run),
        "per_program.csv": _per_program(run.summary),
        "flips_by_program.csv": _flips(run.summary),
        "household_scores.csv": _household_scores(run),
        "usage_by_household.csv": _usage(run),
    }
    if any(record.searches for record in run.run.records):
        tables["searches.csv"] = searches_table(run.run)
    if rescored := run.summary.rescored:
        columns = tuple(attrs.fields_dict(ChangedSide))
        tables["changed_sides.csv"] = columns, map(attrs.astuple, rescored.changed_sides)
    return tables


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


def last_baseline(directory: RunDirectory, board: Board | None = None) -> Path | None:
    """The `--baseline` that the run was last scored with, on `board` if it was rescored there."""
    path = directory.path / _SCORE_FILE
    if board and (there := rescored_folder(directory.path, board.identity) / _SCORE_FILE).is_file():
        path = there
    stored = read_stored(path, _StoredScore) if path.is_file() else None
    baseline = directory.path / stored.baseline_path if stored and stored.baseline_path else None
    if baseline and not baseline.is_dir():
        raise UsageError(
            f"{directory.path} was scored against {baseline}, which is no longer there. "
            "Give --baseline, or run `pilot score` without one."
        )
    return baseline


def _scored_rows(run: ScoredRun) -> Table:
    rows = []
    for row in run.score.rows:
        before = run.baseline_row(row.scenario_id, row.variable)
        answers = (before and before.answer, row.answer)
        hits = (before and before.credit == 1, row.credit == 1)
        rows.append((row.scenario_id, row.variable, row.reference, *answers, *hits, row.program))
    return _ROW_COLUMNS, rows


def _per_program(summary: ScoreSummary) -> Table:
    rows = [[getattr(row, column) for column in _PROGRAM_COLUMNS] for row in summary.programs]
    return _PROGRAM_COLUMNS, rows


def _flips(summary: ScoreSummary) -> Table:
    rows = [(row.program, *map(row.transitions.get, _TRANSITIONS)) for row in summary.programs]
    return ("program", *_TRANSITIONS), rows


def _household_scores(run: ScoredRun) -> Table:
    before = run.baseline_score.households if run.baseline_score else {}
    rows = [(id, before.get(id), after) for id, after in run.score.households.items()]
    return ("scenario_id", run.baseline_label, run.label), rows


def _usage(run: ScoredRun) -> Table:
    usage = run.usage_by_household
    rows = [
        (record.scenario_id, record.status, record.cap_hit, *own.values())
        for record, own in zip(run.records, usage, strict=True)
    ]
    return ("scenario_id", "status", "arm2_cap_hit", *usage[0]), rows


def searches_table(run: Run) -> Table:
    rows = []
    for record in run.records:
        flagged = any(search.mentions_benchmark for search in record.searches)
        for search in record.searches:
            cells = [(query, "", "") for query in search.queries]
            cells += [("", source.url, source.title) for source in search.sources]
            rows += [(record.scenario_id, search.turn, *each, flagged) for each in cells]
    return ("scenario_id", "turn", "query", "source", "title", "contaminated"), rows
