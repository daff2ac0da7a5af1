"""Diagnose whole runs. The work goes household by household, which all models share."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import cast

import attrs

from diagnose._diagnoses.causes import Cause, priced, rank_across, rank_causes
from diagnose._diagnoses.stamps import diagnoser, fingerprint_of, records_digest
from diagnose._diagnoses.summary import DiagnosisSummary, LuckCount
from diagnose._diagnoses.suspects import SuspectReference, find_suspects
from diagnose._engine_trouble import EngineTrouble, guarded
from diagnose._explanations.readings import Reader, Reading
from diagnose._misses.by_hand import check_cases
from diagnose._misses.diagnosis import Begun, Inquiry
from diagnose._misses.doubts import Doubts, find_doubts, with_doubts
from diagnose._misses.miss import Diagnosis
from diagnose._protocols import Evaluator, Household
from diagnose._records.record import Record, RecordError, RunError
from diagnose._runs.asked import scored_outputs
from diagnose._scores.scored_run import ScoredRun
from diagnose._scores.summarizing import absent_rows
from diagnose._sources.board.folder import BoardFolder
from diagnose._sources.board.outputs import BRIDGE

# The threads mostly wait on the engine, which calculates their questions together.
_THREADS = 32


@attrs.frozen(kw_only=True)
class DiagnosedRun:
    """A run's `households`, each with its misses, and their `causes`, weightiest first.

    `damaged` has a message for each record that was skipped. `engine_fingerprint` is the
    evaluator's `fingerprint`, where it has one.
    """

    scored: ScoredRun = attrs.field(repr=False)
    households: tuple[Diagnosis, ...] = attrs.field(repr=False)
    causes: tuple[Cause, ...]
    damaged: tuple[str, ...]
    engine_fingerprint: str | None

    @functools.cached_property
    def summary(self) -> DiagnosisSummary:
        """All that `pilot diagnose` says and stores."""
        return _summarize([self])


@attrs.frozen
class DiagnosedRuns:
    """Several runs on one board, with the `causes` and `suspects` across them."""

    runs: tuple[DiagnosedRun, ...]

    @functools.cached_property
    def summary(self) -> DiagnosisSummary:
        """All that `pilot diagnose --predictions` says and stores."""
        return _summarize(self.runs)

    @property
    def causes(self) -> tuple[Cause, ...]:
        return self.summary.causes

    @property
    def suspects(self) -> tuple[SuspectReference, ...]:
        return self.summary.suspects


def diagnose_run(
    scored: ScoredRun,
    evaluator: Evaluator,
    *,
    threads: int | None = None,
    readings: Iterable[Reading] = (),
    readers: Sequence[Reader] = (),
) -> DiagnosedRun:
    """Explain every miss of a run that `score_run` gave. See `diagnose_runs`."""
    found = diagnose_runs([scored], evaluator, threads=threads, readings=readings, readers=readers)
    return found.runs[0]


def diagnose_runs(
    runs: Iterable[ScoredRun],
    evaluator: Evaluator,
    *,
    threads: int | None = None,
    progress: Callable[[int, int], object] | None = None,
    readings: Iterable[Reading] = (),
    readers: Sequence[Reader] = (),
) -> DiagnosedRuns:
    """Explain every miss of several runs, which is far quicker than one run after another.

    The runs were scored on one board, whose households are each a `Household`. The evaluator is
    called from `threads` threads at once, by default 32. `progress` is
    told how many households are done, and of how many.

    A miss that was worked out by hand is read by the built-in reader, and any `readings` of it are
    checked too. Each of `readers` then gets the misses that are still open.
    """
    runs = list(runs)
    if len({run.board.identity for run in runs}) != 1:
        raise RunError("Give one or more runs that were scored on the same board.")
    if isinstance(runs[0].board, BoardFolder):
        raise RunError(f"Explaining misses needs the facts of each household. {BRIDGE}")
    if any(run.scorer.scoring.words for run in runs):
        raise RunError("Misses are explained by exact match. Score the runs with no other choice.")
    households = {each.id: cast(Household, each) for each in runs[0].board.households}
    asked: dict[str, dict[int, Record]] = defaultdict(dict)
    for index, run in enumerate(runs):
        for record in run.records:
            asked[record.scenario_id][index] = record

    inquiries = {id: Inquiry(households[id], evaluator) for id in sorted(asked)}
    by_run: list[list[Diagnosis | RecordError]] = [[] for _ in runs]
    begun: dict[str, Begun] = {}
    pool = ThreadPoolExecutor(threads or _THREADS)
    try:
        doubts = pool.submit(find_doubts, guarded(evaluator), households, _missed(runs))
        each_begun = pool.map(lambda id: inquiries[id].begin(list(asked[id].values())), inquiries)
        for id, own in zip(inquiries, each_begun, strict=True):
            if progress and begun:
                progress(len(begun), len(asked))
            begun[id] = own
        opened = (each for own in begun.values() for each in own.opened.values())
        checked = check_cases(opened, guarded(evaluator), readings, readers)
        finished = pool.map(lambda id: inquiries[id].finish(begun[id], checked), inquiries)
        for id, found in zip(inquiries, finished, strict=True):
            for index, diagnosis in zip(asked[id], found, strict=True):
                by_run[index].append(_doubted(diagnosis, doubts))
        if progress and begun:
            progress(len(begun), len(asked))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    engine = fingerprint_of(evaluator)
    return DiagnosedRuns(tuple(_run(r, own, engine) for r, own in zip(runs, by_run, strict=True)))


def _missed(runs: Sequence[ScoredRun]) -> dict[str, set[str]]:
    missed = defaultdict(set)
    for row in (row for run in runs for row in run.score.rows):
        if row.answer is not None and row.credit < 1:
            missed[row.scenario_id].add(row.variable)
    return dict(missed)


def _doubted(found: Diagnosis | RecordError, doubts: Future[Doubts]) -> Diagnosis | RecordError:
    if isinstance(found, RecordError) or not found.misses:
        return found
    try:
        return with_doubts(found, doubts.result())
    except EngineTrouble as trouble:
        return attrs.evolve(found, undiagnosed=found.undiagnosed or str(trouble))


def _run(
    scored: ScoredRun, found: Sequence[Diagnosis | RecordError], engine: str | None
) -> DiagnosedRun:
    households = [each for each in found if isinstance(each, Diagnosis)]
    return DiagnosedRun(
        scored=scored,
        households=priced(households, scored.score),
        causes=tuple(rank_causes(households, scored.score)),
        damaged=(*scored.damaged, *(str(each) for each in found if isinstance(each, RecordError))),
        engine_fingerprint=engine,
    )


def _summarize(runs: Sequence[DiagnosedRun]) -> DiagnosisSummary:
    scored = [run.scored for run in runs]
    diagnoses = [diagnosis for run in runs for diagnosis in run.households]
    asked = scored_outputs(scored[0].board)
    troubles = {f"{d.scenario_id}: {d.undiagnosed}" for d in diagnoses if d.undiagnosed}
    return DiagnosisSummary(
        models=tuple(each.label for each in scored),
        simulated=any(each.simulated for each in scored),
        diagnoses=tuple(diagnoses),
        causes=tuple(rank_across([run.causes for run in runs])),
        suspects=tuple(find_suspects(scored, (miss for d in diagnoses for miss in d.misses))),
        luck=LuckCount(
            answers=sum(len(each.lucky) for each in diagnoses),
            households=sum(bool(each.lucky) for each in diagnoses),
            exposed_answers=sum(len(each.exposed) for each in diagnoses),
            exposed_households=sum(bool(each.exposed) for each in diagnoses),
        ),
        waiting=sum(len(each.run.waiting) for each in scored),
        absent_rows=sum(absent_rows(each.run, asked) for each in scored),
        damaged=tuple(message for run in runs for message in run.damaged),
        undiagnosed=tuple(sorted(troubles)),
        board_identity=scored[0].board.identity,
        records_digest=records_digest(scored),
        engine_fingerprint=runs[0].engine_fingerprint,
        diagnoser=diagnoser(),
    )
