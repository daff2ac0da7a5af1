"""A study before and after a start, for the terminal."""

import shlex
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from pilot._run.study.directory import CellRecord, known_total
from pilot._run.study.dry_run import StudyAhead
from pilot._run.study.running import StudySummary
from pilot._screens.figures import counted, plural, points, spend
from pilot._screens.run_progress import spent_of_budget
from pilot._screens.terminal import say, table

_Cell = TypeVar("_Cell", bound=CellRecord)


def show_study_ahead(ahead: StudyAhead) -> None:
    say(
        f"{ahead.name}: {plural(len(ahead.cells), 'cell')} of "
        f"{plural(ahead.households, 'household')}.\n"
    )
    table(
        ("model", "arm", "repeat", "provider", "to ask", "likely cost", "worst cost"),
        [
            (c.model, c.arm, c.repeat, c.provider, c.remaining, *map(spend, costs))
            for c in ahead.cells
            for costs in [(c.likely_usd, c.worst_usd)]
        ],
    )
    say(f"\nLikely cost: {spend(ahead.likely_usd)}. Worst cost: {spend(ahead.worst_usd)}.")
    say(ahead.assumption)
    if ahead.spent_usd:
        say(f"That is on top of the {spend(ahead.spent_usd)} already spent.")
    if ahead.budget_usd is None:
        say("The budget is switched off.")
    else:
        reserve = max(cell.reserve_usd or 0 for cell in ahead.cells)
        say(
            f"Whatever happens, the study stops within its budget of {spend(ahead.budget_usd)}. "
            f"It goes on only while {spend(reserve)} of that is free."
        )
        if (ahead.spent_usd or 0) + (ahead.likely_usd or 0) + reserve > ahead.budget_usd:
            say("At the likely cost it would stop before every household is asked.")
    if (smallest := ahead.detectable_difference) is not None:
        size = f"about {points(smallest)} points" if smallest < 1 else "none: it is too small"
        say(
            f"\nThe smallest effect that it could detect is {size} (4 times in 5, at the 5% level "
            f"over {plural(ahead.comparisons, 'comparison')}). That assumes a typical spread "
            "between households; `pilot power` uses the spread of runs that you have."
        )
    say("Nothing was sent.")


def show_study_summary(summary: StudySummary, folder: Path) -> None:
    rows = []
    for cells in _by_label(summary.cells):
        asked = sum(cell.households for cell in cells)
        statuses = sum((Counter(cell.statuses) for cell in cells), Counter[str]())
        done = f"{asked - sum(cell.remaining for cell in cells):,} of {asked:,}"
        spent = spend(known_total(cell.spent_usd for cell in cells))
        rows.append((cells[0].model, cells[0].arm, done, spent, counted(statuses)))
    table(("model", "arm", "done", "spent", "statuses"), rows)
    say(
        f"\n{summary.name}{' (simulated)' * summary.simulated}: "
        f"{summary.conversations - summary.remaining:,} of "
        f"{plural(summary.conversations, 'conversation')} done in "
        f"{plural(len(summary.cells), 'cell')}; "
        f"{spent_of_budget(summary.spent_usd, summary.budget_usd)}."
    )
    if summary.needed_budget_usd:
        say(f"To go on, raise budget_usd to {summary.needed_budget_usd:.2f} or more in the file.")
    elif summary.remaining or summary.stopped:
        say("To go on, run the same command again.")
    else:
        say(f"Next: pilot study report {shlex.quote(str(folder))}")


def warnings_of(summary: StudySummary) -> list[str]:
    """Each cell's notes, then each reason for stopping once, with the cells that it held up."""
    labels: dict[str, dict[str, None]] = {}
    for cell in summary.cells:
        if cell.stopped and cell.stopped != summary.stopped:
            labels.setdefault(cell.stopped, {})[cell.label] = None
    own = list(dict.fromkeys(note for cell in summary.cells for note in cell.notes))
    own += [f"{', '.join(held)} stopped. {reason}" for reason, held in labels.items()]
    return [*own, summary.stopped] if summary.stopped else own


def _by_label(cells: Iterable[_Cell]) -> list[list[_Cell]]:
    groups: dict[str, list[_Cell]] = {}
    for cell in cells:
        groups.setdefault(cell.label, []).append(cell)
    return list(groups.values())
