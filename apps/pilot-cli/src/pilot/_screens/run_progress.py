"""How far a run has got and what it has cost: a bar on a terminal, lines in a log."""

import sys
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from contracts import Transcript
from pilot._run.plan import Plan
from pilot._screens.figures import spend
from pilot._screens.terminal import plain, warn

_HOUSEHOLDS_PER_LINE = 10


class RunProgress:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._ended, self._spend = plan, 0, ""
        self._bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TextColumn("{task.fields[spend]}", markup=False),
            TimeElapsedColumn(),
            console=Console(stderr=True),
            transient=True,
            disable=not sys.stderr.isatty(),
        )
        self._task = self._bar.add_task(plain(plan.title), total=len(plan.households), spend="")

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_exception: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def spent(self, usd: float | None) -> None:
        self._spend = spent_of_budget(usd, self._plan.budget_usd)
        self._bar.update(self._task, spend=self._spend)

    def household_ended(self, transcript: Transcript) -> None:
        self._ended += 1
        self._bar.advance(self._task)
        if transcript.error and transcript.status != "budget_stop":
            warn(f"{transcript.task_id}: {transcript.status}: {transcript.error}")
        total = len(self._plan.households)
        if self._bar.disable and self._ended % _HOUSEHOLDS_PER_LINE == 0:
            warn(f"{self._plan.title}: {self._ended:,} of {total:,}, {self._spend}")


def spent_of_budget(usd: float | None, budget_usd: float | None) -> str:
    if usd is None:
        return "spend unknown (no price)"
    return f"spent {spend(usd)}" + ("" if budget_usd is None else f" of {spend(budget_usd)}")
