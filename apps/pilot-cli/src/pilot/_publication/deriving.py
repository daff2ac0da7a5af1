"""Writes every file of a publication that follows from its sources: records, scores and pages."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs

from contracts import contradictions, write_json, write_whole
from diagnose import (
    BUILT_IN,
    DiagnosisSummary,
    ScoredRun,
    read_run,
    score_run,
    stored_diagnoses,
    write_score,
)
from diagnose.report import REPORT, Diagnoser, Page, run_report
from diagnose.report.wording import interval, points
from engine_bridge import Board
from pilot._errors import UsageError
from pilot._folders.directory import STUDY_FILE
from pilot._folders.folder import Folder, StoredCell, open_folder
from pilot._publication.layout import (
    ABOUT,
    BASELINE,
    BOARD,
    DIAGNOSIS,
    README,
    About,
    published_cells,
)
from pilot._publication.readme import Conduct, Outcome, readme
from pilot._results.selection import Selection


@attrs.frozen(kw_only=True)
class Derived:
    """What a publication found. `problems` are the places where its sources disagree."""

    conclusion: str
    conducts: Sequence[Conduct]
    problems: Sequence[str]

    @property
    def simulated(self) -> bool:
        return any(each.manifest.simulated for each in self.conducts)

    @property
    def records(self) -> int:
        return sum(each.records for each in self.conducts)


def derive(path: Path, board: Board, about: About, diagnoser: Diagnoser | None = None) -> Derived:
    """Write them from inside the folder, so that no file names it."""
    problems: list[str] = []
    readers: set[str] = set()

    def checked(runs: Sequence[ScoredRun]) -> Sequence[DiagnosisSummary]:
        if diagnoser:
            diagnoser(runs)
        # A diagnosis that was already current has been copied without its tables.
        summaries = stored_diagnoses(runs)
        for run, summary in zip(runs, summaries, strict=True):
            wrong = f"{run.results_folder / DIAGNOSIS} contradicts the journal"
            problems.extend(f"{wrong} {where}." for where in summary.contradictions(run))
            readers.update(each.reader for each in summary.readings if each.reader != BUILT_IN)
        return summaries

    with contextlib.chdir(path):
        folder = open_folder(Path())
        cells = published_cells(folder, Path(BASELINE) if Path(BASELINE).exists() else None)
        conducts = [_write_records(cell, problems) for cell in cells.values()]
        if study := settled_study(folder):
            write_json(Path(STUDY_FILE), study)
        reopened = [each.reopened for each in conducts if each.reopened]
        if reopened and not any(cell.done for cell in folder.cells):
            why = f"an earlier release wrongly counted every household. {min(reopened)}"
            outcome = Outcome(conclusion=f"No score stands, since {why}")
        else:
            outcome, page = _report(folder, cells.get(BASELINE), board, checked)
            for name, content in page.files().items():
                write_whole(outcome.report.parent / name, content)
        write_whole(Path(README), readme(about, board, conducts, outcome, readers).encode())
        write_json(Path(ABOUT), attrs.asdict(about))
        # Git on Windows would otherwise change line ends, and with them every checksum.
        write_whole(Path(".gitattributes"), b"* -text\n")
    return Derived(conclusion=outcome.conclusion, conducts=conducts, problems=problems)


def settled_study(folder: Folder) -> dict[str, Any] | None:
    """A study's study.json, with all that it restates taken from its cells.

    So a crash, which leaves it short of the spend, is made good, and an edit does not verify.
    """
    if (study := folder.study) is None:
        return None
    cells = zip(study.cells, folder.cells, strict=True)
    settled = attrs.evolve(
        study,
        board=attrs.evolve(study.board, path=BOARD, relative_path=BOARD),
        models=tuple(dict.fromkeys(cell.model for cell in folder.cells)),
        arms=tuple(dict.fromkeys(cell.arm for cell in folder.cells)),
        repeats=max((cell.repeat for cell in folder.cells), default=0),
        cells=tuple(attrs.evolve(own, path=c.path, spent_usd=c.spent_usd) for own, c in cells),
        retired_cells=folder.dropped,
        spent_usd=folder.spent_usd,
    )
    # A cell may also have been started alone, under a cap of its own. A file's name has its time.
    manifests = (each for c in folder.cells for each in c.directory.stored_manifests().items())
    starts = {(bool(manifest.get("study")), path.name): manifest for path, manifest in manifests}
    if starts:
        last = starts[max(starts)]
        name = last.get("study") or study.name
        settled = attrs.evolve(settled, name=name, budget_usd=last.get("budget_usd"))
    return attrs.asdict(settled)


def _write_records(cell: StoredCell, problems: list[str]) -> Conduct:
    run = cell.directory
    replayed, manifest = run.replay(), run.manifest()
    if manifest is None:
        raise UsageError(f"{run.path} has no manifest-*.json, so how it was run is not known.")
    for path in set(run.record_paths()).difference(map(run.record_path, replayed.records)):
        path.unlink()
    for name, record in replayed.records.items():
        write_json(run.record_path(name), record)
    problems += contradictions(run)
    problems += [
        f"{run.record_path(name)} is missing, or is not what the journal asked."
        for name in replayed.unknown
    ]
    # The records are now what the replies give, so a journal's own summary of them is on trial.
    if replayed.records and not replayed.reopened and read_run(run.path).edited:
        problems.append(f"{run.journal} contradicts its own replies.")
    turns = (turn for record in replayed.records.values() for turn in record["turns"])
    return Conduct(
        path=run.path,
        manifest=manifest,
        served=frozenset(filter(None, (turn["response_model"] for turn in turns))),
        start_times=replayed.start_times,
        records=len(replayed.records),
        reopened=min(replayed.reopened.values(), default=None),
    )


def _report(
    folder: Folder, baseline: StoredCell | None, board: Board, diagnoser: Diagnoser
) -> tuple[Outcome, Page]:
    if folder.study:
        reports = Selection([folder]).report(board, diagnoser)
        compared = reports.findings.comparison
        return Outcome(
            title=folder.name,
            conclusion=compared.conclusion,
            coverage=compared.coverage,
            spent_usd=compared.spent_usd,
            caveats=compared.caveats,
            report=reports.path,
        ), reports.page
    before = baseline.run() if baseline and baseline.done else None
    scored = score_run(folder.only_run(), board, baseline=before)
    summary = write_score(scored)
    own = summary.of_run
    return Outcome(
        title=scored.label,
        conclusion=f"{scored.label} scored {points(own.weighted_exact)} of 100 (95% interval "
        f"{interval(own.bounded_interval)}) on {summary.coverage}. Answering zero to everything "
        f"scores {points(own.zero_baseline)}.",
        coverage=summary.coverage,
        spent_usd=summary.spent_usd,
        caveats=(*folder.notes, *summary.caveats),
        report=scored.results_folder / REPORT,
    ), run_report(scored, diagnoser([scored])[0])
