"""Diagnose whole runs. The work goes household by household, which all models share."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import cast

import attrs

from diagnose._diagnoses.causes import Cause, priced, rank_across, rank_causes
from diagnose._diagnoses.stamps import stamps
from diagnose._diagnoses.summary import DiagnosisSummary, LuckCount
from diagnose._diagnoses.suspects import SuspectReference, find_suspects
from diagnose._engine_trouble import EngineTrouble, guarded
from diagnose._explanations.readings import Reader, Reading
from diagnose._misses.diagnosis import Inquiry, investigate, mark
from diagnose._misses.doubts import Doubts, find_doubts, with_doubts
from diagnose._misses.miss import Diagnosis
from diagnose._misses.truth import Truth
from diagnose._protocols import Evaluator, Household
from diagnose._records.record import RecordError, RunError
from diagnose._scores.scored_run import ScoredRun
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
    readings: Iterable[Reading] | Callable[[ScoredRun], Iterable[Reading]] = (),
    readers: Sequence[Reader] = (),
) -> DiagnosedRuns:
    """Explain every miss of several runs, which is far quicker than one run after another.

    The runs were scored on one board, whose households are each a `Household`. The evaluator is
    called from `threads` threads at once, by default 32. `progress` is
    told how many households are done, and of how many.

    A miss that was worked out by hand is read by the built-in reader, and any `readings` of it are
    checked too. Repeats share a label, so `readings` may be a function that gives each run's own.
    Each of `readers` then gets the misses that are still open.
    """
    runs = list(runs)
    if len({run.board.identity for run in runs}) != 1:
        raise RunError("Give one or more runs that were scored on the same board.")
    if isinstance(runs[0].board, BoardFolder):
        raise RunError(f"Explaining misses needs the facts of each household. {BRIDGE}")
    if any(run.scorer.scoring.words for run in runs):
        raise RunError("Misses are explained by exact match. Score the runs with no other choice.")
    given = list(map(readings, runs)) if callable(readings) else [list(readings)] * len(runs)
    engine = guarded(evaluator)
    households = {each.id: cast(Household, each) for each in runs[0].board.households}
    truths = {id: Truth(household, engine) for id, household in households.items()}
    opened = [_inquiries(run, truths) for run in runs]
    asked = defaultdict(list)
    for inquiry in (each for inquiries, _ in opened for each in inquiries):
        asked[inquiry.record.scenario_id].append(inquiry)

    pool = ThreadPoolExecutor(threads or _THREADS)
    try:
        doubts = pool.submit(find_doubts, engine, households, _missed(runs))
        for done, _ in enumerate(pool.map(investigate, asked.values()), 1):
            # Marking is still to come, so the last household is counted after it.
            if progress and done < len(asked):
                progress(done, len(asked))
        mark(zip((inquiries for inquiries, _ in opened), given, strict=True), engine, readers)
        found = []
        for run, (inquiries, damaged) in zip(runs, opened, strict=True):
            own = priced((_doubted(each.diagnosis(), doubts) for each in inquiries), run.score)
            found.append(
                DiagnosedRun(
                    scored=run,
                    households=own,
                    causes=tuple(rank_causes(own, run.score)),
                    damaged=(*run.damaged, *damaged),
                    engine_fingerprint=getattr(evaluator, "fingerprint", None),
                )
            )
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    if progress and asked:
        progress(len(asked), len(asked))
    return DiagnosedRuns(tuple(found))


def _inquiries(run: ScoredRun, truths: Mapping[str, Truth]) -> tuple[list[Inquiry], list[str]]:
    """One for each sound record, and a message for each damaged one."""
    inquiries, damaged = [], []
    for record in sorted(run.records, key=lambda record: record.scenario_id):
        try:
            inquiries.append(Inquiry(record, truths[record.scenario_id]))
        except RecordError as error:
            damaged.append(str(error))
    return inquiries, damaged


def _missed(runs: Sequence[ScoredRun]) -> dict[str, set[str]]:
    missed = defaultdict(set)
    for row in (row for run in runs for row in run.score.rows):
        if row.answer is not None and row.credit < 1:
            missed[row.scenario_id].add(row.variable)
    return dict(missed)


def _doubted(found: Diagnosis, doubts: Future[Doubts]) -> Diagnosis:
    try:
        return with_doubts(found, doubts.result()) if found.misses else found
    except EngineTrouble as trouble:
        return attrs.evolve(found, undiagnosed=found.undiagnosed or str(trouble))


def _summarize(runs: Sequence[DiagnosedRun]) -> DiagnosisSummary:
    scored = [run.scored for run in runs]
    diagnoses = [diagnosis for run in runs for diagnosis in run.households]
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
        absent_rows=sum(each.absent_rows for each in scored),
        damaged=tuple(message for run in runs for message in run.damaged),
        undiagnosed=tuple(sorted(troubles)),
        **stamps(scored, runs[0].engine_fingerprint),
    )
