"""The files that hold a run's score: score.json, and its tables in PolicyBench's layouts."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import attrs

from diagnose._files import require_outside_boards, write_csv, write_json
from diagnose._records.reading import load_json
from diagnose._records.record import RunError
from diagnose._runs.board import Board
from diagnose._runs.run import Run
from diagnose._scores.conduct.usage import usage_of
from diagnose._scores.pairing import rescored_folder
from diagnose._scores.rescoring import ChangedSide
from diagnose._scores.scored_run import ScoredRun
from diagnose._scores.summarizing import baseline_records
from diagnose._scores.summary import (
    FORMAT,
    TRANSITIONS,
    ScoreSummary,
    stored_usage,
    with_stored_names,
)

SCORE_FILE = "score.json"
_ROW_COLUMNS = "scenario_id,variable,reference,arm1,arm2,arm1_hit,arm2_hit,program"

# A file's columns, and its rows.
Sheet = tuple[Sequence[str], Iterable[Sequence[object]]]


def write_score(scored: ScoredRun) -> ScoreSummary:
    """Write score.json and its tables in the run's `results_folder`."""
    folder, summary = scored.results_folder, scored.summary
    if not scored.run.path.is_dir():
        raise RunError(f"{scored.run.path} is no run's directory. Use `import_predictions` first.")
    require_outside_boards(folder / SCORE_FILE)
    sheets = {
        "scored_rows.csv": scored_rows(scored),
        "per_program.csv": with_coverage(*_per_program(summary), scored),
        "flips_by_program.csv": with_coverage(*_flips(summary), scored),
        "household_scores.csv": _household_scores(scored),
        "usage_by_household.csv": _usage(scored),
    }
    if summary.rescored and summary.rescored.knows_changes:
        changes = map(attrs.astuple, summary.rescored.changed_sides)
        sheets["changed_sides.csv"] = tuple(attrs.fields_dict(ChangedSide)), changes
    for name, (columns, rows) in sheets.items():
        write_csv(folder / name, columns, rows, simulated=scored.simulated)
    write_searches(scored.run, folder)
    write_json(folder / SCORE_FILE, summary.as_json())
    return summary


def last_baseline(directory: Path, board: Board) -> Path | None:
    """The baseline run that a directory was last scored against, on this board if it was."""
    places = (folder / SCORE_FILE for folder in (rescored_folder(directory, board), directory))
    path = next((each for each in places if each.is_file()), None)
    try:
        stored = load_json(path, FORMAT).get("baseline_path") if path else None
    except (ValueError, RecursionError):
        # The file holds only results, and is about to be written again.
        return None
    if stored is None:
        return None
    if not isinstance(stored, str):
        raise RunError(f"{path} is damaged: its baseline_path is not text.")
    if not (directory / stored).is_dir():
        raise RunError(
            f"{directory} was scored against {directory / stored}, which is no longer there. "
            "Give --baseline, or run `pilot score` without one."
        )
    return directory / stored


def scored_rows(scored: ScoredRun) -> Sheet:
    rows = []
    for row in scored.score.rows:
        before = scored.baseline_row(row.scenario_id, row.variable)
        answers = (before and before.answer, row.answer)
        hits = (before and before.hit, row.hit)
        rows.append((row.scenario_id, row.variable, row.reference, *answers, *hits, row.program))
    return _ROW_COLUMNS.split(","), rows


def _per_program(summary: ScoreSummary) -> Sheet:
    without_flips = attrs.filters.exclude("transitions")
    rows = [with_stored_names(attrs.asdict(row, filter=without_flips)) for row in summary.programs]
    return list(rows[0]), [list(row.values()) for row in rows]


def _flips(summary: ScoreSummary) -> Sheet:
    rows = [(row.program, *map(row.transitions.get, TRANSITIONS)) for row in summary.programs]
    return ("program", *TRANSITIONS), rows


def _household_scores(scored: ScoredRun) -> Sheet:
    """A baseline's score stands beside the run's only where both are over the same outputs."""
    before = scored.baseline_score.households if scored.baseline_score else {}
    unlike = {
        row.scenario_id
        for row in scored.score.rows
        if not scored.baseline_row(row.scenario_id, row.variable)
    }
    rows: list[tuple[object, ...]] = [
        (id, None if id in unlike else before.get(id), after)
        for id, after in scored.score.households.items()
    ]
    return with_scoring(("scenario_id", scored.baseline_label, scored.label), rows, scored)


def with_scoring(
    columns: Sequence[str], rows: list[tuple[object, ...]], scored: ScoredRun
) -> Sheet:
    """A score that is not PolicyBench's says so on every row, since rows get pasted elsewhere."""
    if words := scored.scorer.scoring.words:
        return (*columns, "scored"), [(*row, words) for row in rows]
    return columns, rows


def with_coverage(
    columns: Sequence[str], rows: Iterable[Sequence[object]], scored: ScoredRun
) -> Sheet:
    """Totals over a part of the board say so on every row, since no row names a household."""
    if (
        scored.summary.households == scored.summary.board_households
        and not scored.summary.absent_rows
    ):
        return columns, rows
    return (*columns, "coverage"), [(*row, scored.summary.coverage) for row in rows]


def _usage(scored: ScoredRun) -> Sheet:
    before = {record.scenario_id: usage_of(record) for record in baseline_records(scored)}
    usage = [stored_usage(usage_of(r), before.get(r.scenario_id, {})) for r in scored.records]
    rows = [
        (record.scenario_id, record.status, record.cap_hit, *own.values())
        for record, own in zip(scored.records, usage, strict=True)
    ]
    return ("scenario_id", "status", "arm2_cap_hit", *usage[0]), rows


def write_searches(run: Run, folder: Path) -> None:
    """Write searches.csv, with each query and source, if the model searched the web."""
    rows = []
    for record in run.records:
        flagged = record.contaminated
        for search in record.searches:
            cells = [(query, "", "") for query in search.queries]
            cells += [("", source.url, source.title) for source in search.sources]
            rows += [(record.scenario_id, search.turn, *each, flagged) for each in cells]
    if any(record.searches for record in run.records):
        columns = ("scenario_id", "turn", "query", "source", "title", "contaminated")
        write_csv(folder / "searches.csv", columns, rows, simulated=run.simulated)
