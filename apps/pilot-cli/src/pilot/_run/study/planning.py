"""From a study file and its directory to the cells of one start, with every problem listed."""

from collections.abc import Sequence
from pathlib import Path

import attrs

from contracts import check_ready, read_journal, vendor_of
from engine_bridge import Board, Calculator
from pilot._errors import UsageError
from pilot._run.directory import RunDirectory
from pilot._run.plan import DEFAULT_BUDGET_USD, SAMPLE_COPY, Plan
from pilot._run.running import Start
from pilot._run.settings import Problems
from pilot._run.study.directory import CELLS, CellRecord, StudyRecord
from pilot._run.study.file import Study, folder_name
from pilot._screens.figures import spend

_ROUNDING_USD = 1e-6


@attrs.frozen(kw_only=True)
class Terms:
    """What one start adds to the study file. The names are those of `Plan`."""

    budget_usd: float | None
    reform: str | None
    allow_drift: bool
    allow_unbounded_search: bool
    simulated: bool


def budget_of(study: Study, folder: Path, stored: StudyRecord | None) -> float | None:
    """The file's, or else the one that last stood in the directory."""
    if study.no_budget or study.budget_usd is not None:
        return study.budget_usd
    if stored and stored.budget_usd is not None:
        return stored.budget_usd
    caps = (read_journal(run.journal).budget_usd for run in _runs_in(folder))
    return min((cap for cap in caps if cap is not None), default=DEFAULT_BUDGET_USD)


def check_models(study: Study, terms: Terms, problems: Problems, *, needs_key: bool) -> None:
    searches = {
        arm.search(allow_unbounded=terms.allow_unbounded_search) for arm in study.arms.values()
    }
    for key, card in study.models.items():
        # Apart, since each check stops at the first thing that it finds.
        with problems.at(key):
            check_ready(card, budget_usd=None, needs_key=needs_key)
        for search in dict.fromkeys([None, *searches]):
            with problems.at(key):
                check_ready(card, budget_usd=terms.budget_usd, web_search=search, needs_key=False)
        if study.board:
            # Scoring reads these, and a fault in them is cheaper to hear of now.
            with problems.at("board"):
                study.board.predictions(card.name)


def require_same_study(
    folder: Path, stored: StudyRecord | None, board: Board | None, *, simulated: bool
) -> None:
    advice = "Give another --out-dir."
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file. {advice}")
    if (run := RunDirectory(folder)).has_journal or run.record_paths():
        raise UsageError(f"{folder} holds a single run. {advice}")
    if stored and stored.simulated != simulated:
        held, asked = ("real", "simulated") if simulated else ("simulated", "real")
        raise UsageError(f"{folder} holds a {held} study, not a {asked} one. {advice}")
    if stored and board and stored.board.identity != board.identity:
        raise UsageError(
            f"{folder} holds a study on another board, which was in {stored.board.path}. {advice}"
        )


def plan_cells(study: Study, folder: Path, terms: Terms) -> list[Plan]:
    """Of a study file that has no problem."""
    assert study.board is not None
    return [
        Plan(
            directory=RunDirectory(
                folder / CELLS / folder_name(card.name) / folder_name(arm.name) / str(repeat)
            ),
            board=study.board,
            households=study.households,
            card=card,
            arm=arm,
            reserve_usd=study.reserve_usd,
            board_copy=folder / SAMPLE_COPY if study.is_sample else None,
            provider=vendor_of(card),
            study=study.name,
            **attrs.asdict(terms),
        )
        for card in study.models.values()
        for arm in study.arms.values()
        for repeat in range(1, study.repeats + 1)
    ]


def open_cells(
    plans: Sequence[Plan],
    calculator: Calculator,
    folder: Path,
    stored: StudyRecord | None,
    problems: Problems,
) -> list[Start]:
    known = {cell.path: cell for cell in (*stored.cells, *stored.retired_cells)} if stored else {}
    starts = []
    for plan in plans:
        path = plan.directory.path.relative_to(folder).as_posix()
        with problems.at(path):
            start = Start(plan, calculator)
            recorded = known[path].spent_usd if path in known else None
            if (recorded or 0) > (start.before.spent_usd or 0) + _ROUNDING_USD:
                raise UsageError(
                    f"It had cost {spend(recorded)}, and its journal now holds only "
                    f"{spend(start.before.spent_usd)}. Going on would buy replies again. Put the "
                    "newest copy of the cell back."
                )
            starts.append(start)
    return starts


def retired_cells(
    plans: Sequence[Plan], folder: Path, stored: StudyRecord | None
) -> list[CellRecord]:
    """The cells that were paid for and are no longer in the study file."""
    planned = {plan.directory.path.relative_to(folder).as_posix().lower() for plan in plans}
    cells = {cell.path: cell for cell in (*stored.cells, *stored.retired_cells)} if stored else {}
    for run in _runs_in(folder):
        if (path := run.path.relative_to(folder).as_posix()).lower() in planned:
            continue
        journal = read_journal(run.journal)
        spent, recorded = journal.spent_usd, cells[path].spent_usd if path in cells else None
        cells[path] = CellRecord(
            **{key: str(journal.record_fields.get(key, "")) for key in ("model", "arm", "label")},
            repeat=int(run.path.name),
            path=path,
            spent_usd=None if spent is None else max(spent, recorded or 0),
        )
    return [c for path, c in cells.items() if path.lower() not in planned and c.spent_usd != 0]


def check_spend_is_known(
    starts: Sequence[Start], retired: Sequence[CellRecord], problems: Problems
) -> None:
    unpriced = [start.plan.label for start in starts if start.before.spent_usd is None]
    unpriced += [cell.label for cell in retired if cell.spent_usd is None]
    if unpriced and starts and starts[0].plan.budget_usd is not None:
        problems.add(
            "budget_usd",
            f"{unpriced[0]} was run here with no price, so a budget cannot be held. "
            "Set no_budget = true, or give another --out-dir.",
        )


def _runs_in(folder: Path) -> list[RunDirectory]:
    runs = (RunDirectory(path) for path in sorted((folder / CELLS).glob("*/*/*")))
    return [run for run in runs if run.path.name.isdecimal() and run.has_journal]
