"""One start of a study: all its cells under one budget, with one engine."""

import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import attrs

from pilot._files import write_json
from pilot._run.manifest import FORMAT
from pilot._run.plan import locate
from pilot._run.running import RunSummary, Start, converse
from pilot._run.study.directory import STUDY_FILE, CellRecord, StudyRecord, known_total
from pilot._run.study.file import Study

_MOST_OPEN_FILES = 10_240


@attrs.frozen(kw_only=True)
class CellSummary(CellRecord):
    households: int
    remaining: int
    statuses: dict[str, int]
    stopped: str | None
    notes: tuple[str, ...]


@attrs.frozen(kw_only=True)
class StudySummary:
    """How a start ended. `spent_usd` is over all starts, and includes the retired cells."""

    format: int = FORMAT
    name: str
    simulated: bool
    spent_usd: float | None
    budget_usd: float | None
    conversations: int
    remaining: int
    stopped: str | None
    needed_budget_usd: float | None
    signal_status: int | None
    cells: tuple[CellSummary, ...]


def start_study(
    study: Study, folder: Path, starts: Sequence[Start], retired: Sequence[CellRecord]
) -> StudySummary:
    """The caller holds the directory."""
    common = starts[0].plan
    common.keep_board_copy()
    _write_record(study, folder, starts, [start.before.spent_usd for start in starts], retired)
    _allow_many_open_files()
    title = f"{study.name} (simulated)" if common.simulated else study.name
    elsewhere = math.fsum(cell.spent_usd or 0 for cell in retired)
    result, signal_status = converse(
        title, starts, study.rates, seed=study.seed, spent_elsewhere_usd=elsewhere
    )
    ends = [
        start.end(cell, signal_status) for start, cell in zip(starts, result.cells, strict=True)
    ]
    try:
        _write_record(study, folder, starts, [end.spent_usd for end in ends], retired)
    except OSError:
        # A full disk has stopped the study already, and that message is the one to read.
        if not result.stopped:
            raise
    cells = tuple(_summary(folder, *pair) for pair in zip(starts, ends, strict=True))
    return StudySummary(
        name=study.name,
        simulated=common.simulated,
        spent_usd=known_total(cell.spent_usd for cell in (*cells, *retired)),
        budget_usd=common.budget_usd,
        conversations=sum(cell.households for cell in cells),
        remaining=sum(cell.remaining for cell in cells),
        stopped=result.stopped,
        needed_budget_usd=result.needed_budget_usd,
        signal_status=signal_status,
        cells=cells,
    )


def cell_record(folder: Path, start: Start, spent_usd: float | None) -> CellRecord:
    plan = start.plan
    return CellRecord(
        model=plan.card.name,
        arm=plan.arm.name,
        label=plan.label,
        repeat=int(plan.directory.path.name),
        path=plan.directory.path.relative_to(folder).as_posix(),
        spent_usd=spent_usd,
    )


def _summary(folder: Path, start: Start, end: RunSummary) -> CellSummary:
    return CellSummary(
        **attrs.asdict(cell_record(folder, start, end.spent_usd)),
        households=end.households,
        remaining=len(end.remaining),
        statuses=end.statuses,
        stopped=end.stopped,
        notes=end.notes,
    )


def _write_record(
    study: Study,
    folder: Path,
    starts: Sequence[Start],
    spent: Sequence[float | None],
    retired: Sequence[CellRecord],
) -> None:
    common = starts[0].plan
    cells = [cell_record(folder, *pair) for pair in zip(starts, spent, strict=True)]
    record = StudyRecord(
        name=study.name,
        simulated=common.simulated,
        board=locate(common.board, common.board_copy, folder),
        models=tuple(card.name for card in study.models.values()),
        arms=tuple(arm.name for arm in study.arms.values()),
        control=study.control,
        repeats=study.repeats,
        seed=study.seed,
        budget_usd=common.budget_usd,
        spent_usd=known_total(cell.spent_usd for cell in (*cells, *retired)),
        scenarios=tuple(household.id for household in study.households),
        cells=tuple(cells),
        retired_cells=tuple(retired),
    )
    write_json(folder / STUDY_FILE, attrs.asdict(record))


def _allow_many_open_files() -> None:
    """Every cell's journal is open at once, and macOS begins with room for only 256 files."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        most = _MOST_OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _MOST_OPEN_FILES)
        if 0 <= soft < most:
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))
