"""The files that hold scores: score.json, and its tables in PolicyBench's layouts."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import attrs

from diagnose._files import require_outside_boards, write_csv, write_json
from diagnose._records.reading import load_json
from diagnose._records.record import RunError
from diagnose._runs.board import Board
from diagnose._runs.run import Run
from diagnose._scores.conduct.usage import usage_of
from diagnose._scores.models import ModelScores
from diagnose._scores.rescoring import ChangedSide, rescored_folder
from diagnose._scores.scored_run import ScoredRun
from diagnose._scores.summary import (
    FORMAT,
    TRANSITIONS,
    ScoreSummary,
    stored_usage,
    with_stored_names,
)

_SCORE_FILE = "score.json"
_ROW_COLUMNS = "scenario_id,variable,reference,arm1,arm2,arm1_hit,arm2_hit,program"

# A file's columns, and its rows.
_Sheet = tuple[Sequence[str], Iterable[Sequence[object]]]


def write_score(scored: ScoredRun) -> ScoreSummary:
    """Write score.json and its tables in the run's `results_folder`."""
    folder, summary = scored.results_folder, scored.summary
    if not scored.run.path.is_dir():
        raise RunError(f"{scored.run.path} is no run's directory. Use `import_predictions` first.")
    require_outside_boards(folder / _SCORE_FILE)

    def write(name: str, sheet: _Sheet, **on_every_row: object) -> None:
        write_csv(folder / name, *sheet, simulated=scored.simulated, **on_every_row)

    # Totals over a part of the board say so, since none of their rows names a household.
    is_part = summary.households < summary.board_households or summary.absent_rows
    coverage = summary.coverage if is_part else None
    write("scored_rows.csv", (_ROW_COLUMNS.split(","), _scored_rows(scored)))
    write("per_program.csv", _per_program(summary), coverage=coverage)
    write("flips_by_program.csv", _flips(summary), coverage=coverage)
    write("household_scores.csv", _household_scores(scored), scored=summary.scoring.words)
    write("usage_by_household.csv", _usage(scored))
    if summary.rescored and summary.rescored.knows_changes:
        changes = map(attrs.astuple, summary.rescored.changed_sides)
        write("changed_sides.csv", (tuple(attrs.fields_dict(ChangedSide)), changes))
    write_searches(scored.run, folder)
    write_json(folder / _SCORE_FILE, summary.as_json())
    return summary


def write_model_scores(folder: Path, scores: ModelScores) -> Path:
    """Write each model's score files, and those of all together in the folder that is returned."""
    runs, folder = scores.runs, joint_results_folder(folder, scores.runs)
    for run in runs:
        write_score(run)
    write_csv(
        folder / "scored_rows.csv",
        ("model", *_ROW_COLUMNS.split(",")),
        ((each.run.name, *row) for each in runs for row in _scored_rows(each)),
        simulated=scores.simulated,
    )
    ids = runs[0].scorer.households
    write_csv(
        folder / "household_scores.csv",
        ("scenario_id", *(each.run.name for each in runs)),
        ((id, *(each.score.households.get(id) for each in runs)) for id in ids),
        simulated=scores.simulated,
        scored=scores.scoring.words,
    )
    write_json(folder / _SCORE_FILE, scores.as_json())
    return folder


def joint_results_folder(folder: Path, runs: Sequence[ScoredRun]) -> Path:
    """Where the results of all the runs in a folder are written."""
    return rescored_folder(folder, runs[0].board) if runs[0].rescored else folder


def last_baseline(directory: Path, board: Board) -> Path | None:
    """The baseline run that a directory was last scored against, on this board if it was."""
    places = (folder / _SCORE_FILE for folder in (rescored_folder(directory, board), directory))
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


def _scored_rows(scored: ScoredRun) -> Iterator[tuple[object, ...]]:
    for row in scored.score.rows:
        before = scored.baseline_row(row.scenario_id, row.variable)
        answers = (before and before.answer, row.answer)
        hits = (before and before.hit, row.hit)
        yield (row.scenario_id, row.variable, row.reference, *answers, *hits, row.program)


def _per_program(summary: ScoreSummary) -> _Sheet:
    without_flips = attrs.filters.exclude("transitions")
    rows = [with_stored_names(attrs.asdict(row, filter=without_flips)) for row in summary.programs]
    return list(rows[0]), [list(row.values()) for row in rows]


def _flips(summary: ScoreSummary) -> _Sheet:
    rows = [(row.program, *map(row.transitions.get, TRANSITIONS)) for row in summary.programs]
    return ("program", *TRANSITIONS), rows


def _household_scores(scored: ScoredRun) -> _Sheet:
    """A baseline's score stands beside the run's only where both are over the same outputs."""
    before = {}
    if baseline := scored.baseline:
        alike = {id: keys for id, keys in baseline.asked.items() if keys == scored.asked[id]}
        before = baseline.households(alike)
    rows = [(id, before.get(id), after) for id, after in scored.score.households.items()]
    return ("scenario_id", scored.baseline_label, scored.label), rows


def _usage(scored: ScoredRun) -> _Sheet:
    theirs = scored.baseline.records if scored.baseline else ()
    before = {record.scenario_id: usage_of(record) for record in theirs}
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
