"""One start of a run: check everything, hold the conversations, keep what they produce."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

import attrs

from contracts import (
    Cell,
    JournalContents,
    Rate,
    RunResult,
    StudyResult,
    Task,
    Transcript,
    run_study,
)
from diagnose import serving_note
from engine_bridge import Calculator, measure_drift
from pilot._boards import require_no_drift
from pilot._files import write_json
from pilot._results.opening import open_run
from pilot._results.scoring import searches_table, write_table
from pilot._run.claim import claim_directory, require_can_go_on, require_same_run
from pilot._run.manifest import FORMAT
from pilot._run.plan import Plan
from pilot._run.seal import file_hash, files_hash
from pilot._screens.run_progress import RunProgress
from pilot._screens.terminal import warn
from pilot._signals import run_politely


@attrs.frozen(kw_only=True)
class RunSummary:
    """The content of `run-summary-<time>.json`. `spent_usd` is over all starts."""

    format: int = FORMAT
    label: str
    simulated: bool
    spent_usd: float | None
    budget_usd: float | None
    households: int
    statuses: dict[str, int]
    errors: dict[str, str]
    remaining: tuple[str, ...]
    stopped: str | None
    interrupted: bool
    needed_budget_usd: float | None
    notes: tuple[str, ...] = ()
    signal_status: int | None = None
    files_sha256: str | None = None


class Start:
    """What one start writes in one directory. Making one refuses what could not go on there."""

    def __init__(self, plan: Plan, calculator: Calculator) -> None:
        self.plan = plan
        self._cell = plan.cell(calculator)
        self.before: JournalContents = require_can_go_on(plan, self._cell)
        self._stamp: str | None = None
        self._served: set[str] = set()
        self._written: dict[Path, str] = {}

    @property
    def due(self) -> list[Task]:
        standing = {each.task_id for each in self.before.transcripts if each.stands}
        return [task for task in self._cell.tasks if task.id not in standing]

    @property
    def done_before(self) -> int:
        return len(self.plan.households) - len(self.due)

    def cell(self, on_ended: Callable[[Plan, Transcript], None]) -> Cell:
        def keep(transcript: Transcript) -> None:
            record = transcript.to_record()
            path = self.plan.directory.record_path(transcript.task_id)
            write_json(path, record)
            self._written[path] = file_hash(path)
            self._served.update({turn["response_model"] for turn in record["turns"]} - {None})
            on_ended(self.plan, transcript)

        return attrs.evolve(self._cell, on_start=self._write_manifest, on_transcript=keep)

    def _write_manifest(self, start: int) -> None:
        plan = self.plan
        plan.keep_board_copy()
        self._stamp = datetime.now(UTC).strftime("%Y%m%dT%H%M%S.%fZ")
        manifest = attrs.asdict(plan.manifest(self._cell, start))
        write_json(plan.directory.path / f"manifest-{self._stamp}.json", manifest)

    def end(self, result: RunResult, signal_status: int | None) -> RunSummary:
        plan, ended = self.plan, result.transcripts
        summary = RunSummary(
            label=plan.label,
            simulated=plan.simulated,
            spent_usd=result.spent_usd,
            budget_usd=plan.budget_usd,
            households=len(plan.households),
            statuses=dict(Counter(each.status for each in ended).most_common()),
            errors={each.task_id: each.error for each in ended if each.error},
            remaining=result.remaining,
            stopped=result.stopped,
            interrupted=signal_status is not None,
            needed_budget_usd=result.needed_budget_usd,
            signal_status=signal_status,
        )
        try:
            if self._stamp:
                seal = files_hash(plan.directory, self._written)
                summary = attrs.evolve(summary, notes=self._look_back(result), files_sha256=seal)
                path = plan.directory.path / f"run-summary-{self._stamp}.json"
                write_json(path, attrs.asdict(summary))
        except OSError:
            # A full disk has stopped the run already, and that message is the one to read.
            if not summary.stopped:
                raise
        return summary

    def _look_back(self, result: RunResult) -> tuple[str, ...]:
        """List the web searches, and say which model answered if it was not just the one asked."""
        plan = self.plan
        if not result.transcripts or not (
            plan.arm.web_search or self._served - {plan.card.model_id}
        ):
            return ()
        run = open_run(plan.directory)
        if plan.arm.web_search:
            path = plan.directory.path / "searches.csv"
            write_table(path, *searches_table(run), simulated=plan.simulated)
        return tuple(filter(None, [serving_note(run)]))


def start_run(plan: Plan, calculator: Calculator) -> RunSummary:
    start = Start(plan, calculator)
    prepare([start], calculator)
    with claim_directory(plan.directory.path, "pilot run"):
        # Another start may have come and gone since the first look.
        require_same_run(plan)
        rates = {plan.provider: Rate(workers=plan.workers)}
        result, signal_status = converse(plan.title, [start], rates)
        return start.end(result.cells[0], signal_status)


def converse(
    title: str,
    starts: Sequence[Start],
    rates: Mapping[str, Rate],
    *,
    seed: int | None = None,
    spent_elsewhere_usd: float = 0.0,
) -> tuple[StudyResult, int | None]:
    """Hold the conversations under the plans' one budget. A signal gives an exit status too."""
    plans = [start.plan for start in starts]
    budget_usd, done_before = plans[0].budget_usd, sum(start.done_before for start in starts)
    with RunProgress(title, plans, budget_usd, done_before) as progress:
        return run_politely(
            lambda stop: run_study(
                [start.cell(progress.household_ended) for start in starts],
                budget_usd=budget_usd,
                rates=rates,
                seed=seed,
                spent_elsewhere_usd=spent_elsewhere_usd,
                on_progress=progress.spent,
                stop=stop,
            )
        )


def prepare(starts: Sequence[Start], calculator: Calculator) -> None:
    """Say what is taken up again, check the calculator and start it. All share one board."""
    for start in starts:
        for name, reason in start.before.reopened.items():
            warn(f"{start.plan.title}: {name} is taken up again. {reason}")
    with_engine = [start for start in starts if start.plan.arm.uses_engine]
    if with_engine:
        _check_calculator(with_engine[0].plan, calculator)
    if any(start.due for start in with_engine):
        calculator.warm()


def _check_calculator(plan: Plan, calculator: Calculator) -> None:
    warn(f"Checking the calculator against the references of {plan.board.path.name}...")
    if not plan.allow_drift:
        require_no_drift(plan.board, calculator, plan.households, reform=plan.reform)
        return
    drift = measure_drift(plan.board, calculator, plan.households, reform=plan.reform)
    if drift.mismatches:
        warn(
            f"warning: the calculator misses {len(drift.mismatches):,} of {len(drift.scored):,} "
            f"references. {drift.likely_cause}"
        )
