"""A predictions file as a folder of ordinary runs, one a model, which every command opens."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

import attrs

from diagnose import ArmSummary, Run, ScoredRun, read_predictions, read_run, score_run
from engine_bridge import Board
from pilot._boards import open_board
from pilot._errors import UsageError
from pilot._files import write_json
from pilot._results.opening import common_board, open_scored, results_folder, runs_within
from pilot._results.scoring import require_outside_boards, score_tables, write_score, write_table
from pilot._run.directory import RunDirectory
from pilot._run.manifest import FORMAT, Manifest
from pilot._run.plan import locate

_MANIFEST = "manifest-imported.json"
_SIGNS_OF_PAID_WORK = ("households", "journal.jsonl", "study.json")


@attrs.frozen(kw_only=True)
class ModelScore(ArmSummary):
    hits: int
    absent_rows: int
    directory: str


@attrs.frozen(kw_only=True)
class ModelScores:
    """The content of the folder's score.json. `summary` is best first."""

    format: int = FORMAT
    simulated: bool
    board_identity: str
    households: int
    scored_outputs: int
    absent_rows: int
    summary: tuple[ModelScore, ...]
    caveats: tuple[str, ...]


def open_models(
    folder: Path,
    board: str | None,
    predictions: Path | None = None,
    models: Sequence[str] | None = None,
    *,
    complete_only: bool = False,
) -> list[ScoredRun]:
    """The scored models of a predictions file, or of a folder made from one; else none."""
    if predictions:
        if board is None:
            raise UsageError("--predictions needs --board, the board that was answered.")
        opened = open_board(board)
        runs = import_predictions(predictions, opened, folder, models)
        return [score_run(run, opened, complete_only=complete_only) for run in runs]
    if models:
        raise UsageError("--model chooses among the models of --predictions.")
    if (folder / "study.json").exists():
        raise UsageError(
            f"{folder} is a study. Use `pilot study report`, or give one of its cells."
        )
    directories = runs_within(folder)
    if not directories:
        return []
    opened = common_board(directories, board)
    return [open_scored(each, opened, complete_only=complete_only) for each in directories]


def import_predictions(
    file: Path, board: Board, folder: Path, models: Sequence[str] | None = None
) -> list[Run]:
    """Write the file's models in `folder`, beside any others that were imported there before."""
    require_outside_boards(folder / "models")
    names = [name.strip() for given in models or () for name in given.split(",") if name.strip()]
    runs = read_predictions(file, board, models=names or None)
    places = {folder / "models" / _folder_name(run.model): run for run in runs}
    there = runs_within(folder)
    paid = any((folder / name).exists() for name in _SIGNS_OF_PAID_WORK)
    if paid or not all((each.path / _MANIFEST).exists() for each in there):
        raise UsageError(f"{folder} already holds a run or a study. Give another --out-dir.")
    if any((own := each.manifest()) and own.board.identity != board.identity for each in there):
        raise UsageError(f"{folder} holds answers to another board. Give another --out-dir.")
    return [_write_run(run, board, place) for place, run in places.items()]


def write_model_scores(folder: Path, runs: Sequence[ScoredRun]) -> tuple[Path, ModelScores]:
    """Each model's own score files, and those of all the models together in the folder returned."""
    runs = sorted(runs, key=lambda run: -(run.score.mean or 0))
    summaries = [write_score(run) for run in runs]
    scores = ModelScores(
        simulated=any(run.simulated for run in runs),
        board_identity=runs[0].board.identity,
        households=max(each.households for each in summaries),
        scored_outputs=max(each.scored_outputs for each in summaries),
        absent_rows=sum(each.absent_rows for each in summaries),
        summary=tuple(
            ModelScore(
                **attrs.asdict(each.summary[-1], recurse=False),
                hits=each.unweighted_hits["arm2"] or 0,
                absent_rows=each.absent_rows,
                directory=run.run.path.relative_to(folder).as_posix(),
            )
            for run, each in zip(runs, summaries, strict=True)
        ),
        caveats=tuple(dict.fromkeys(note for each in summaries for note in each.caveats)),
    )
    folder /= results_folder(runs[0]).relative_to(runs[0].run.path)
    tables = [(run.label, *score_tables(run)["scored_rows.csv"]) for run in runs]
    rows = [(label, *row) for label, _, own in tables for row in own]
    columns = ("model", *tables[0][1])
    write_table(folder / "scored_rows.csv", columns, rows, simulated=scores.simulated)
    write_table(
        folder / "household_scores.csv",
        ("scenario_id", *(run.label for run in runs)),
        [
            (household.id, *(run.score.households.get(household.id) for run in runs))
            for household in runs[0].board.households
        ],
        simulated=scores.simulated,
    )
    write_json(folder / "score.json", attrs.asdict(scores))
    return folder, scores


def _folder_name(model: str) -> str:
    name = quote(model, safe="+")
    if len(name) > 200:
        raise UsageError(f"The model name {model[:60]}... is too long to name a folder.")
    return "%2E" + name[1:] if name.startswith(".") else name


def _write_run(run: Run, board: Board, path: Path) -> Run:
    directory = RunDirectory(path)
    manifest = Manifest(
        model=run.model,
        arm=run.arm,
        label=run.label,
        simulated=run.simulated,
        board=locate(board, None, path),
        prompt_source="imported",
    )
    write_json(path / _MANIFEST, attrs.asdict(manifest))
    for record in run.records:
        content = {"format": FORMAT} | attrs.asdict(record)
        write_json(directory.record_path(record.scenario_id), content)
    return attrs.evolve(read_run(path), passed_over=run.passed_over)
