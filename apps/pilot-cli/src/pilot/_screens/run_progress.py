"""How far a run or a study has got and what it has cost: a bar on a terminal, lines in a log."""

import math
import time
from collections import Counter
from datetime import timedelta

from rich.progress import BarColumn, MofNCompleteColumn, TextColumn

from contracts import Cell, Start, Transcript
from diagnose.report.wording import spent_of_budget
from pilot._run.running import Watcher
from pilot._screens.terminal import plain, progress_bar, warn

_FEWEST_TO_A_LINE = 10
_MOST_LINES = 20


class RunProgress(Watcher):
    """Counts the households whose outcome stands. Those that were done before cost no time now."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self._title = title
        self._by_cell: Counter[object] = Counter()
        self._done = self._cells_done = self._last_line = 0
        self._spend = ""
        self._bar = progress_bar(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TextColumn("{task.fields[details]}", markup=False),
        )

    def warn(self, text: str) -> None:
        warn(text)

    status = warn

    def begin(self, start: Start) -> None:
        self._budget_usd, self._cells = start.budget_usd, len(start.cells)
        self._total = sum(len(each.cell.tasks) for each in start.cells)
        self._done_before = self._total - sum(len(each.due) for each in start.cells)
        self._to_a_line = max(_FEWEST_TO_A_LINE * self._cells, math.ceil(self._total / _MOST_LINES))
        self._began = time.monotonic()
        self._task = self._bar.add_task(plain(self._title), total=self._total, details="")
        self._bar.start()

    def end(self) -> None:
        if not self._bar.disable:
            self._bar.stop()
        elif 0 < self._last_line < self._done:
            self._print_line()

    def spent(self, usd: float | None) -> None:
        self._spend = spent_of_budget(usd, self._budget_usd)
        self._bar.update(self._task, details=self._details())

    def household_ended(self, cell: Cell, transcript: Transcript) -> None:
        label = cell.record_fields["label"]
        if transcript.error and transcript.status != "budget_stop":
            whose = f"{label}, " if self._cells > 1 else ""
            warn(f"{whose}{transcript.task_id}: {transcript.status}: {transcript.error}")
        if not transcript.stands:
            return
        self._done += 1
        self._by_cell[label, cell.repeat] += 1
        self._cells_done += self._by_cell[label, cell.repeat] == len(cell.tasks)
        self._bar.update(self._task, completed=self._done, details=self._details())
        is_due = self._done > self._done_before and self._done % self._to_a_line == 0
        if self._bar.disable and is_due:
            self._print_line()

    def _print_line(self) -> None:
        self._last_line = self._done
        warn(f"{self._title}: {self._done:,} of {self._total:,}, {self._details()}")

    def _details(self) -> str:
        parts = [self._spend]
        if self._cells > 1:
            parts.insert(0, f"{self._cells_done:,} of {self._cells:,} cells done")
        if self._done_before < self._done < self._total:
            each = (time.monotonic() - self._began) / (self._done - self._done_before)
            left = timedelta(seconds=math.ceil(each * (self._total - self._done)))
            parts.append(f"about {left} left")
        return ", ".join(parts)
