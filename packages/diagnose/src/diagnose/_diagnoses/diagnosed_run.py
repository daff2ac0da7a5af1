"""Diagnose whole runs. The work goes household by household, which all models share."""

import functools
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, cast

import attrs

from diagnose._diagnoses.suspects import SuspectReference, find_suspects
from diagnose._misses.causes import Cause, rank_across, rank_causes
from diagnose._misses.diagnosis import Diagnosis, diagnose_household
from diagnose._protocols import Evaluator, Household
from diagnose._records.record import Record, RecordError, RunError
from diagnose._scores.scored_run import ScoredRun

if TYPE_CHECKING:
    from diagnose._diagnoses.summary import DiagnosisSummary

_MOST_THREADS = 8


@attrs.frozen(kw_only=True)
class DiagnosedRun:
    """A run's `households`, each with its misses, and their `causes`, dearest first.

    `damaged` has a message for each record that was skipped. `engine_fingerprint` is the
    evaluator's `fingerprint`, where it has one.
    """

    scored: ScoredRun = attrs.field(repr=False)
    households: tuple[Diagnosis, ...] = attrs.field(repr=False)
    causes: tuple[Cause, ...]
    damaged: tuple[str, ...]
    engine_fingerprint: str | None

    @functools.cached_property
    def summary(self) -> "DiagnosisSummary":
        """All that `pilot diagnose` says and stores."""
        return _together([self]).summary


@attrs.frozen(kw_only=True)
class DiagnosedRuns:
    """Several runs on one board, with the `causes` and `suspects` across them."""

    runs: tuple[DiagnosedRun, ...]
    causes: tuple[Cause, ...]
    suspects: tuple[SuspectReference, ...]

    @functools.cached_property
    def summary(self) -> "DiagnosisSummary":
        """All that `pilot diagnose --predictions` says and stores."""
        from diagnose._diagnoses.summarizing import summarize

        return summarize(self)


def diagnose_run(
    scored: ScoredRun, evaluator: Evaluator, *, threads: int | None = None
) -> DiagnosedRun:
    """Explain every miss of a run that `score_run` gave. See `diagnose_runs`."""
    return diagnose_runs([scored], evaluator, threads=threads).runs[0]


def diagnose_runs(
    runs: Iterable[ScoredRun],
    evaluator: Evaluator,
    *,
    threads: int | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> DiagnosedRuns:
    """Explain every miss of several runs, which is far quicker than one run after another.

    The runs were scored on one board, whose households are each a `Household`. The evaluator is
    called from `threads` threads at once, by default one more than there are cores. `progress` is
    told how many households are done, and of how many.
    """
    runs = list(runs)
    if len({run.board.identity for run in runs}) != 1:
        raise RunError("Give one or more runs that were scored on the same board.")
    households = {each.id: cast(Household, each) for each in runs[0].board.households}
    asked: dict[str, list[tuple[int, Record]]] = {}
    for index, run in enumerate(runs):
        for record in run.records:
            asked.setdefault(record.scenario_id, []).append((index, record))

    found: list[list[Diagnosis | RecordError]] = [[] for _ in runs]
    # The threads mostly wait on the engine's workers; there are enough to keep each one busy.
    pool = ThreadPoolExecutor(threads or min(_MOST_THREADS, (os.cpu_count() or 1) + 1))
    try:
        pending = {
            id: pool.submit(
                diagnose_household, [r for _, r in asked[id]], households[id], evaluator
            )
            for id in sorted(asked)
        }
        for done, (id, future) in enumerate(pending.items(), 1):
            for (index, _), diagnosis in zip(asked[id], future.result(), strict=True):
                found[index].append(diagnosis)
            if progress:
                progress(done, len(pending))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    engine = fingerprint_of(evaluator)
    return _together([_run(run, own, engine) for run, own in zip(runs, found, strict=True)])


def fingerprint_of(evaluator: Evaluator) -> str | None:
    return cast(str | None, getattr(evaluator, "fingerprint", None))


def _run(
    scored: ScoredRun, found: Sequence[Diagnosis | RecordError], engine: str | None
) -> DiagnosedRun:
    households = tuple(each for each in found if isinstance(each, Diagnosis))
    return DiagnosedRun(
        scored=scored,
        households=households,
        causes=tuple(rank_causes(households, scored.score)),
        damaged=(*scored.damaged, *(str(each) for each in found if isinstance(each, RecordError))),
        engine_fingerprint=engine,
    )


def _together(runs: Sequence[DiagnosedRun]) -> DiagnosedRuns:
    return DiagnosedRuns(
        runs=tuple(runs),
        causes=tuple(rank_across([(run.scored.label, run.causes) for run in runs])),
        suspects=tuple(find_suspects([(run.scored, run.households) for run in runs])),
    )
