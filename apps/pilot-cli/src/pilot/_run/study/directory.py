"""A study's directory: `study.json`, and an ordinary run directory for each cell."""

import math
from collections.abc import Iterable
from pathlib import Path

import attrs

from pilot._errors import UsageError
from pilot._run.manifest import FORMAT, BoardLocation, read_stored

STUDY_FILE = "study.json"
CELLS = "cells"


@attrs.frozen(kw_only=True)
class CellRecord:
    """`path` is seen from the study. `spent_usd` is the least that the cell has cost."""

    model: str
    arm: str
    label: str
    repeat: int
    path: str
    spent_usd: float | None = None


@attrs.frozen(kw_only=True)
class StudyRecord:
    """The content of `study.json`. After a crash, only the journals have all that was spent."""

    format: int = FORMAT
    name: str
    simulated: bool
    board: BoardLocation
    models: tuple[str, ...]
    arms: tuple[str, ...]
    control: str
    repeats: int
    seed: int
    budget_usd: float | None
    spent_usd: float | None
    scenarios: tuple[str, ...]
    cells: tuple[CellRecord, ...]
    # No longer in the study file. What they cost still counts.
    retired_cells: tuple[CellRecord, ...] = ()


def known_total(amounts: Iterable[float | None]) -> float | None:
    """The sum, or None if any part is unknown: a part must not pass for the whole."""
    listed = list(amounts)
    known = [amount for amount in listed if amount is not None]
    return math.fsum(known) if len(known) == len(listed) else None


def find_study(folder: Path) -> StudyRecord | None:
    path = folder / STUDY_FILE
    return read_stored(path, StudyRecord) if path.is_file() else None


def read_study(folder: Path) -> StudyRecord:
    if study := find_study(folder):
        return study
    raise UsageError(
        f"{folder} holds no {STUDY_FILE} that can be read. `pilot study run` writes it, and sends "
        "nothing for the cells that are done."
    )
