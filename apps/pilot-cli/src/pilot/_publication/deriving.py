"""Writes every file of a publication that follows from its sources: records, scores and pages."""

import contextlib
import math
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import attrs

from contracts import contradictions, write_json, write_whole
from diagnose import BUILT_IN, DiagnosisSummary, ScoredRun, read_run, score_run
from diagnose.report import Page
from diagnose.report.wording import interval, points
from engine_bridge import Board, read_board
from pilot._publication.layout import ABOUT, BASELINE, BOARD, DIAGNOSIS, README, About, runs_in
from pilot._publication.readme import Conduct, Outcome, conduct_of, readme
from pilot._results.diagnosing import Diagnoser, stored_diagnoser
from pilot._results.reporting import report_runs, run_page
from pilot._results.study import report_study
from pilot._run.directory import STUDY_FILE, RunDirectory, find_study
from pilot._run.opening import open_folder, open_run

_HERE = Path()


@attrs.frozen(kw_only=True)
class Derived:
    """What a publication found.

    `problems` are the places where its sources disagree, and `edited` the records of the original
    folder that were not the journal's. `void` are the places where no outcome that an earlier
    release counted still stands.
    """

    outcome: Outcome
    conducts: tuple[Conduct, ...]
    problems: tuple[str, ...]
    void: tuple[Path, ...]
    edited: tuple[str, ...] = ()

    @property
    def simulated(self) -> bool:
        return any(each.manifest.simulated for each in self.conducts)

    @property
    def records(self) -> int:
        return sum(each.records for each in self.conducts)


def derive(folder: Path, about: About, diagnoser: Diagnoser | None = None) -> Derived:
    """Write them from inside the folder, so that no file names it."""
    problems: list[str] = []
    readers: set[str] = set()

    def checked(runs: Sequence[ScoredRun]) -> Sequence[DiagnosisSummary]:
        if diagnoser:
            diagnoser(runs)
        # A diagnosis that was already current has been copied without its tables.
        summaries = stored_diagnoser(runs)
        for run, summary in zip(runs, summaries, strict=True):
            problems.extend(_diagnosis_problems(run, summary))
            readers.update(each.reader for each in summary.readings)
        return summaries

    with contextlib.chdir(folder):
        board = read_board(BOARD)
        conducts = tuple(_write_records(run, problems) for run in runs_in(_HERE))
        is_study = settle_study(_HERE, _HERE)
        void = [each.path for each in conducts if each.reopened and not _stands(each.path)]
        if void and not _stands(_HERE):
            void, outcome = [_HERE, *void], _nothing_stands(conducts)
        else:
            outcome, page = (_report_study if is_study else _report_run)(board, checked)
            outcome = attrs.evolve(outcome, readers=tuple(sorted(readers - {BUILT_IN})))
            for name, content in page.files().items():
                write_whole(outcome.report.parent / name, content)
        write_whole(Path(README), readme(about, board, conducts, outcome).encode())
        write_json(Path(ABOUT), attrs.asdict(about))
        # Git on Windows would otherwise change line ends, and with them every checksum.
        write_whole(Path(".gitattributes"), b"* -text\n")
    return Derived(outcome=outcome, conducts=conducts, problems=tuple(problems), void=tuple(void))


def settle_study(source: Path, target: Path) -> bool:
    """Write a study's study.json with its journals' spend, which a crash leaves it short of."""
    study = find_study(source)
    if study:
        opened = open_folder(source)
        spent = {cell.path: cell.spent_usd for cell in opened.cells}
        settled = attrs.evolve(
            study,
            board=attrs.evolve(study.board, path=BOARD, relative_path=BOARD),
            cells=tuple(attrs.evolve(cell, spent_usd=spent[cell.path]) for cell in study.cells),
            retired_cells=opened.dropped,
            spent_usd=opened.spent_usd,
        )
        write_json(target / STUDY_FILE, attrs.asdict(settled))
    return study is not None


def _write_records(run: RunDirectory, problems: list[str]) -> Conduct:
    replayed = run.replay()
    shutil.rmtree(run.path / "households", ignore_errors=True)
    for name, record in replayed.records.items():
        write_json(run.record_path(name), record)
    problems += contradictions(run)
    problems += [
        f"{run.record_path(name)} is missing, or is not what the journal asked."
        for name in replayed.journal.unknown
    ]
    # The records are now what the replies give, so a journal's own summary of them is on trial.
    if replayed.records and not replayed.journal.reopened and read_run(run.path).edited:
        problems.append(f"{run.journal} contradicts its own replies.")
    return conduct_of(run, replayed)


def _stands(place: Path) -> bool:
    return any(cell.done for cell in open_folder(place).cells)


def _nothing_stands(conducts: Sequence[Conduct]) -> Outcome:
    why = min(each.reopened for each in conducts if each.reopened)
    finding = f"No score stands, since an earlier release wrongly counted every household. {why}"
    return Outcome(title="", finding=finding, coverage="", spent_usd=None, caveats=(), report=_HERE)


def _report_study(board: Board, diagnoser: Diagnoser) -> tuple[Outcome, Page]:
    findings = report_study(_HERE, board, diagnoser)
    compared = findings.comparison
    outcome = Outcome(
        title=findings.name,
        finding=compared.conclusion,
        coverage=compared.coverage,
        spent_usd=compared.spent_usd,
        caveats=compared.caveats,
        report=Path(findings.path),
    )
    return outcome, findings.page


def _report_run(board: Board, diagnoser: Diagnoser) -> tuple[Outcome, Page]:
    folder, beside = open_folder(_HERE), RunDirectory(BASELINE)
    baseline = open_run(beside) if beside.has_journal and _stands(beside.path) else None
    scored = score_run(folder.only_run(), board, baseline=baseline)
    (reported,) = report_runs([scored], diagnoser)
    summary, own = scored.summary, scored.summary.of_run
    outcome = Outcome(
        title=scored.label,
        finding=f"{scored.label} scored {points(own.weighted_exact)} of 100 (95% interval "
        f"{interval(own.bounded_interval)}) on {summary.coverage}. Answering zero to everything "
        f"scores {points(own.zero_baseline)}.",
        coverage=summary.coverage,
        spent_usd=summary.spent_usd,
        caveats=(*folder.notes, *summary.caveats),
        report=reported.report,
    )
    return outcome, run_page(scored, reported.diagnosis)


def _diagnosis_problems(run: ScoredRun, diagnosis: DiagnosisSummary) -> Iterator[str]:
    """Without the engine, what can be checked is that it is about just the run's misses."""
    path = run.results_folder / DIAGNOSIS
    missed = {
        (row.scenario_id, row.variable): (row.answer, row.reference)
        for row in run.score.rows
        if row.credit != 1
    }
    misses = diagnosis.misses
    told = {(m.scenario_id, m.variable): (m.answer, m.reference) for m in misses}
    for place in sorted(missed.keys() | told.keys()):
        if missed.get(place) != told.get(place):
            yield f"{path} contradicts the journal about {place[1]} of {place[0]}."
    lost, charged = 1 - run.summary.of_run.weighted_exact, sum(m.score_cost for m in misses)
    agreements = {"label": diagnosis.label == run.label}
    agreements["simulated"] = diagnosis.simulated == run.simulated
    if not run.run.reopened:
        agreements["households"] = diagnosis.households == run.summary.households
        agreements["score_cost"] = math.isclose(charged, lost, abs_tol=1e-6)
    if wrong := [name for name, agrees in agreements.items() if not agrees]:
        yield f"{path} contradicts the journal in {', '.join(wrong)}."
