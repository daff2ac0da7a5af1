"""What `--reader` adds to the commands that diagnose."""

from collections.abc import Sequence
from pathlib import Path

from diagnose.report.wording import plural, spend
from pilot._errors import FINE, HOUSEHOLDS_REMAIN, UsageError
from pilot._results.reader import ModelReader
from pilot._screens.terminal import warn


def open_readers(
    model: str | None, folder: Path, budget_usd: float | None, *, no_budget: bool
) -> list[ModelReader]:
    """Diagnosing is otherwise free, so a reader has no default budget."""
    if model is None:
        if budget_usd is not None or no_budget:
            raise UsageError("A budget goes with --reader. Without one, nothing is spent.")
        return []
    if (budget_usd is not None) == no_budget:
        raise UsageError("--reader needs either --budget-usd or --no-budget.")
    return [ModelReader(model, folder, budget_usd=budget_usd, tell=warn)]


def show_readers(readers: Sequence[ModelReader]) -> int:
    """Say what each did, and return the exit status."""
    for reader in readers:
        if reader.replies or reader.unread:
            done = f"{reader.name} gave {plural(reader.replies, 'reading')}"
            warn(f"{done}. Its spend in this folder: {spend(reader.spent_usd)}.")
        else:
            warn(f"No miss was left for {reader.name} to read.")
        if reader.unread:
            left = f"Left unread: {reader.unread:,}. The same command goes on from here."
            warn(f"{left} {reader.stopped or ''}".strip())
    return HOUSEHOLDS_REMAIN if any(reader.unread for reader in readers) else FINE
