"""What the app stores about a start: a run's manifest, and a study's `study.json`."""

from typing import Any

import attrs

import contracts

FORMAT = 1


@attrs.frozen
class BoardLocation:
    identity: str
    path: str
    # Seen from the run directory, so that a run and its board can move together.
    relative_path: str


@attrs.frozen(kw_only=True)
class Manifest:
    format: int = FORMAT
    model: str
    arm: str
    label: str
    simulated: bool = False
    board: BoardLocation
    scenarios: tuple[str, ...] = ()
    prompt_source: str = "rendered"
    reform: str | None = None
    engine_fingerprint: str | None = None
    conventions_sha256: str | None = None
    drift_allowed: bool = False
    budget_usd: float | None = None
    card: dict[str, Any] = attrs.Factory(dict)
    server: str | None = None
    versions: dict[str, str] = attrs.Factory(dict)
    tools: list[dict[str, Any]] = attrs.Factory(list)
    limits: dict[str, Any] = attrs.Factory(dict)
    arm_definition: dict[str, Any] = attrs.Factory(dict)
    # Which of the journal's starts this is, from 1.
    start: int | None = None
    # The name of the study that this run is a cell of.
    study: str | None = None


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
    seed: int | None
    budget_usd: float | None
    spent_usd: float | None
    scenarios: tuple[str, ...]
    cells: tuple[contracts.CellRecord, ...]
    # No longer in the study file. What they cost still counts.
    retired_cells: tuple[contracts.CellRecord, ...] = ()
