"""Every file of a publication that follows from its sources: records, scores, pages, README."""

import contextlib
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import attrs

from diagnose import DiagnosisSummary, ScoredRun
from engine_bridge import Board, read_board
from pilot._files import write_json, write_text
from pilot._publication.contradictions import diagnosis_problems, manifest_problems
from pilot._publication.layout import BASELINE, BOARD, README, About, runs_in
from pilot._publication.readme import Conduct, Outcome, conduct_of, readme
from pilot._results.diagnosing import Diagnoser, stored_diagnoser
from pilot._results.opening import open_scored
from pilot._results.reporting import report_runs
from pilot._results.study import report_study
from pilot._run.directory import RunDirectory
from pilot._run.records import true_records
from pilot._run.study.directory import STUDY_FILE, find_study, known_total
from pilot._screens.figures import interval, points

HERE = Path()


@attrs.frozen(kw_only=True)
class Derived:
    """`problems` are the places where the sources contradict each other."""

    outcome: Outcome
    simulated: bool
    runs: int
    records: int
    problems: tuple[str, ...]


def derive(folder: Path, about: About) -> Derived:
    """Write them, with no engine. It works from inside, so that no file names the folder."""
    problems: list[str] = []

    def diagnoser(runs: Sequence[ScoredRun]) -> Sequence[DiagnosisSummary]:
        summaries = stored_diagnoser(runs)
        for run, summary in zip(runs, summaries, strict=True):
            problems.extend(diagnosis_problems(run, summary))
        return summaries

    with contextlib.chdir(folder):
        board = read_board(BOARD)
        conducts = list(rewrite_records(HERE, problems))
        _settle_spend(conducts)
        outcome = write_results(HERE, board, diagnoser)
        write_text(Path(README), readme(about, board, conducts, outcome))
    return Derived(
        outcome=outcome,
        simulated=any(each.manifest.simulated for each in conducts),
        runs=len(conducts),
        records=sum(each.records for each in conducts),
        problems=tuple(problems),
    )


def rewrite_records(folder: Path, problems: list[str]) -> Iterator[Conduct]:
    for run in runs_in(folder):
        true = true_records(run)
        problems += [*true.differing.values(), *manifest_problems(run, true.journal)]
        shutil.rmtree(run.path / "households", ignore_errors=True)
        for name, record in true.records.items():
            write_json(run.record_path(name), record)
        yield conduct_of(run, true)


def write_results(folder: Path, board: Board, diagnoser: Diagnoser) -> Outcome:
    if find_study(folder):
        findings = report_study(folder, board, diagnoser)
        compared = findings.comparison
        return Outcome(
            title=findings.name,
            finding=compared.conclusion,
            coverage=compared.coverage,
            spent_usd=compared.spent_usd,
            caveats=compared.caveats,
            report=Path(findings.path),
        )
    baseline = folder / BASELINE if RunDirectory(folder / BASELINE).has_journal else None
    scored = open_scored(RunDirectory(folder), board, baseline=baseline)
    (reported,) = report_runs([scored], diagnoser)
    summary, own = scored.summary, scored.summary.of_run
    return Outcome(
        title=scored.label,
        finding=f"{scored.label} scored {points(own.weighted_exact)} of 100 (95% interval "
        f"{interval(own.bounded_interval)}).",
        coverage=summary.coverage,
        spent_usd=summary.spent_usd,
        caveats=summary.caveats,
        report=reported.report,
    )


def _settle_spend(conducts: Sequence[Conduct]) -> None:
    """After a crash, study.json is behind the journals."""
    if study := find_study(HERE):
        spent = {each.path: each.spent_usd for each in conducts}
        cells = [
            attrs.evolve(c, spent_usd=spent.get(Path(c.path), c.spent_usd)) for c in study.cells
        ]
        total = known_total(cell.spent_usd for cell in (*cells, *study.retired_cells))
        settled = attrs.evolve(study, cells=tuple(cells), spent_usd=total)
        write_json(Path(STUDY_FILE), attrs.asdict(settled))
