"""One start of a run: check everything, hold the conversations, keep what they produce."""

import asyncio
import signal
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import attrs

from contracts import RunResult, Task, Transcript, run_tasks
from engine_bridge import Calculator, measure_drift
from pilot._boards import require_no_drift
from pilot._files import write_json
from pilot._run.arms import LIMITS
from pilot._run.claim import claim_directory, require_same_engine
from pilot._run.manifest import FORMAT
from pilot._run.plan import Plan
from pilot._screens.run_progress import RunProgress
from pilot._screens.terminal import warn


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


def start_run(plan: Plan, calculator: Calculator) -> RunSummary:
    with claim_directory(plan):
        fingerprint = None if plan.arm == "none" else calculator.fingerprint
        require_same_engine(plan, fingerprint)
        if plan.arm != "none":
            _check_calculator(plan, calculator)
        tasks = plan.tasks(calculator)
        stamp = datetime.now(UTC).strftime("%Y%m%dT%H%M%S.%fZ")
        manifest = plan.directory.path / f"manifest-{stamp}.json"
        write_json(manifest, attrs.asdict(plan.manifest(tasks, fingerprint)))
        if plan.arm != "none" and _has_work(plan):
            calculator.warm()
        with RunProgress(plan) as progress:
            try:
                summary = asyncio.run(_converse(plan, tasks, progress))
            except asyncio.CancelledError:
                raise KeyboardInterrupt from None
        _keep_summary(plan.directory.path / f"run-summary-{stamp}.json", summary)
        return summary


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


def _has_work(plan: Plan) -> bool:
    return not all(plan.directory.record_path(each.id).exists() for each in plan.households)


async def _converse(plan: Plan, tasks: Sequence[Task], progress: RunProgress) -> RunSummary:
    heading = {
        "model": plan.card.name,
        "arm": plan.arm,
        "simulated": plan.simulated,
        "prompt_source": plan.prompt_source,
    }

    def keep(transcript: Transcript) -> None:
        record = {"format": FORMAT, "scenario_id": transcript.task_id, **heading}
        write_json(plan.directory.record_path(transcript.task_id), record | transcript.to_record())
        progress.household_ended(transcript)

    with _gentle_interrupt() as stop:
        result = await run_tasks(
            plan.card,
            tasks,
            journal=plan.directory.journal,
            budget_usd=plan.budget_usd,
            reserve_usd=plan.reserve_usd,
            workers=plan.workers,
            limits=LIMITS,
            on_transcript=keep,
            on_progress=progress.spent,
            stop=stop,
        )
    return _summarize(plan, result, interrupted=stop.is_set())


@contextmanager
def _gentle_interrupt() -> Iterator[asyncio.Event]:
    """The first Ctrl-C only sets the event, since the replies in flight are already paid for."""
    stop, loop, run = asyncio.Event(), asyncio.get_running_loop(), asyncio.current_task()
    assert run is not None

    def on_interrupt() -> None:
        if stop.is_set():
            # Not left to the previous handler, which in a background job ignores the signal.
            run.cancel()
            return
        stop.set()
        warn(
            "Sending nothing more, and waiting for the replies in flight. Ctrl-C again gives them "
            "up and counts them at their worst case. The same command goes on from here."
        )

    previous = signal.signal(signal.SIGINT, lambda *_: loop.call_soon_threadsafe(on_interrupt))
    try:
        yield stop
    finally:
        signal.signal(signal.SIGINT, previous)


def _summarize(plan: Plan, result: RunResult, *, interrupted: bool) -> RunSummary:
    ended = result.transcripts
    return RunSummary(
        label=plan.label,
        simulated=plan.simulated,
        spent_usd=result.spent_usd,
        budget_usd=plan.budget_usd,
        households=len(plan.households),
        statuses=dict(Counter(each.status for each in ended).most_common()),
        errors={each.task_id: each.error for each in ended if each.error},
        remaining=result.remaining,
        stopped=result.stopped,
        interrupted=interrupted,
        needed_budget_usd=result.needed_budget_usd,
    )


def _keep_summary(path: Path, summary: RunSummary) -> None:
    try:
        write_json(path, attrs.asdict(summary))
    except OSError:
        # A full disk has stopped the run already, and that message is the one to read.
        if not summary.stopped:
            raise
