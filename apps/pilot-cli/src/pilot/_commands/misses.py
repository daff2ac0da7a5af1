"""`pilot diagnose`, `pilot report` and `pilot study report`: the commands that explain misses."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

import attrs

from diagnose import (
    ModelScores,
    joint_results_folder,
    read_readings,
    write_diagnoses,
    write_diagnosis,
    write_model_scores,
)
from diagnose.report import ALL_MODELS, REPORT, diagnosis_screen, write_report, write_reports
from diagnose.report.wording import plural, spend, title_of
from engine_bridge import Board
from pilot._boards import open_calculator
from pilot._errors import FAULT_FOUND, FINE, HOUSEHOLDS_REMAIN, UsageError
from pilot._folders.directory import RunDirectory
from pilot._options import (
    FLATTENED,
    AsJson,
    BoardOption,
    ImportFlags,
    NoCache,
    OutDir,
    ReformOption,
    ScoringFlags,
    Without,
)
from pilot._results.diagnosing import engine_diagnoser
from pilot._results.reader import ModelReader
from pilot._results.scoring import score_folder
from pilot._screens.results import show_reports, warn_of_records
from pilot._screens.terminal import present, progress_bar, warn, width
from pilot._study import Results


@FLATTENED
@attrs.frozen
class ReaderFlags:
    """A paid reader of misses. Diagnosing is otherwise free, so it has no default budget.

    Attributes
    ----------
    reader
        A model or card that reads the misses which the built-in reader leaves open.
    budget_usd
        A hard cap on all that `--reader` spends in this folder.
    no_budget
        No cap, for a `--reader` without a price.
    """

    reader: str | None = None
    budget_usd: float | None = None
    no_budget: bool = False

    def open(self, folder: Path) -> list[ModelReader]:
        if self.reader is None:
            if self.budget_usd is not None or self.no_budget:
                raise UsageError("A budget goes with --reader. Without one, nothing is spent.")
            return []
        if (self.budget_usd is not None) == self.no_budget:
            raise UsageError("--reader needs either --budget-usd or --no-budget.")
        return [ModelReader(self.reader, folder, budget_usd=self.budget_usd, tell=warn)]


def diagnose(
    out_dir: OutDir,
    *,
    board: BoardOption = None,
    baseline: Path | None = None,
    imports: ImportFlags = ImportFlags(),
    readings: Path | None = None,
    reading: ReaderFlags = ReaderFlags(),
    reform: ReformOption = None,
    no_cache: NoCache = False,
    as_json: AsJson = False,
) -> int:
    """Explain every miss of a run or a predictions file, and rank their causes.

    Parameters
    ----------
    baseline
        A run of the same model with `--arm none`, for the arm1 columns. By default, the one that
        the run was last scored with, or else the board's predictions.csv.
    readings
        A file of anyone's readings, in the layout of readings.jsonl, for the engine to check.
    """
    readers = reading.open(out_dir)
    scored = score_folder(out_dir, board, baseline, to_diagnose=True, **attrs.asdict(imports))
    RunDirectory(out_dir).reform(reform)
    runs = scored.runs if isinstance(scored, ModelScores) else [scored]
    opened, folder = cast(Board, runs[0].board), joint_results_folder(out_dir, runs)
    given = readings and read_readings(readings, model=runs[0].label if len(runs) == 1 else "")
    with open_calculator(opened, reform=reform, no_cache=no_cache) as engine, progress_bar() as bar:
        task = bar.add_task("Diagnosing households", total=None)
        diagnosis = write_diagnoses(
            runs,
            engine,
            progress=lambda done, of: bar.update(task, completed=done, total=of),
            readings=given.readings if given else (),
            readers=readers,
        ).summary
    if isinstance(scored, ModelScores):
        write_diagnosis(folder, diagnosis, runs)
    screen = diagnosis_screen(diagnosis, width(), board_households=len(opened.households))
    wrote = f"Wrote diagnosis.json, misses.csv, parts.csv and their evidence in {folder}"
    present(as_json, diagnosis.as_json(), [screen, wrote])
    refusals = given.refusals(diagnosis.readings) if given else []
    for refusal in refusals:
        warn(f"refused: {readings}, {refusal}")
    edited = [message for run in runs for message in run.edited]
    status = warn_of_records(diagnosis.damaged, edited, diagnosis.undiagnosed)
    unread = _show_readers(readers)
    return FAULT_FOUND if refusals else status or unread


def report(
    out_dir: OutDir,
    *,
    board: BoardOption = None,
    baseline: Path | None = None,
    reform: ReformOption = None,
    no_cache: NoCache = False,
    as_json: AsJson = False,
) -> int:
    """Write report.html: one file that needs no server. Scores and diagnoses first if need be.

    Parameters
    ----------
    baseline
        A run of the same model with `--arm none`. By default, the one last given to `pilot score`,
        or else the model's rows in the board's predictions.csv.
    """
    scored = score_folder(out_dir, board, baseline, to_diagnose=True)
    runs = scored.runs if isinstance(scored, ModelScores) else [scored]
    opened, name = cast(Board, runs[0].board), out_dir.resolve().name
    with engine_diagnoser(opened, reform=reform, no_cache=no_cache) as diagnoser:
        if isinstance(scored, ModelScores):
            write_model_scores(out_dir, scored)
            reports = write_reports(out_dir, name, runs, diagnoser, linked_as=ALL_MODELS)
            reports.page.write(reports.path)
            return show_reports(reports, as_json=as_json)
        (diagnosis,) = diagnoser(runs)
    write_report(scored, diagnosis)
    path, misses = scored.results_folder / REPORT, len(diagnosis.misses)
    content = {
        "path": str(path),
        "label": scored.label,
        "simulated": scored.simulated,
        "households": scored.summary.households,
        "misses": misses,
    }
    title = title_of(scored.label, simulated=scored.simulated)
    title += ", rescored" if scored.rescored else ""
    wrote = f"Wrote {path}: {title}, {scored.summary.coverage}, {plural(misses, 'miss')}."
    present(as_json, content, [wrote])
    damaged = dict.fromkeys([*scored.damaged, *diagnosis.damaged])
    return warn_of_records(list(damaged), scored.edited, diagnosis.undiagnosed)


def report_on_study(
    directory: Path,
    /,
    *,
    board: BoardOption = None,
    without: Without = None,
    scoring: ScoringFlags = ScoringFlags(),
    reading: ReaderFlags = ReaderFlags(),
    reform: ReformOption = None,
    no_cache: NoCache = False,
    as_json: AsJson = False,
) -> int:
    """Say what a study found, and write its report.html and one for each cell.

    It loads the engine only for misses not yet diagnosed, and asks no model but `--reader`.

    Parameters
    ----------
    directory
        The `--out-dir` of `pilot study run`.
    """
    rules, readers = attrs.asdict(scoring), reading.open(directory)
    results = Results(directory, board=board, reform=reform, without=without or (), **rules)
    status = show_reports(results._write_reports(readers, no_cache=no_cache), as_json=as_json)
    unread = _show_readers(readers)
    return status or unread


def _show_readers(readers: Sequence[ModelReader]) -> int:
    """Say what each did, and return the exit status."""
    for reader in readers:
        if reader.replies or reader.unread:
            done = f"{reader.name} gave {plural(reader.replies, 'reading')}"
            warn(f"{done}. Its spend in this folder: {spend(reader.spent_usd)}.")
        else:
            warn(f"No miss was left for {reader.name} to read.")
        if reader.unread:
            left = f"Left unread: {reader.unread:,}. The same command goes on from here."
            warn(f"{left} {reader.stopped or ''}".strip())
    return HOUSEHOLDS_REMAIN if any(reader.unread for reader in readers) else FINE
