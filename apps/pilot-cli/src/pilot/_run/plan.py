"""What one start of a run is to do, and the manifest that says so."""

import hashlib
import json
import os
import platform
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import attrs

from contracts import ModelCard, Task
from engine_bridge import Board, Calculator, Household
from pilot._errors import UsageError
from pilot._run.arms import LIMITS, Arm, build_tasks, label
from pilot._run.directory import RunDirectory
from pilot._run.manifest import BoardLocation, Manifest

_DISTRIBUTIONS = (
    "policybench-pilot",
    "policybench-contracts",
    "policybench-engine-bridge",
    "policyengine-us",
    "policyengine-core",
    "openai",
    "anthropic",
    "google-genai",
    "genai-prices",
)


@attrs.frozen(kw_only=True)
class Plan:
    directory: RunDirectory
    board: Board
    households: Sequence[Household]
    card: ModelCard
    arm: Arm
    budget_usd: float | None
    workers: int
    reserve_usd: float | None = None
    reform: str | None = None
    allow_drift: bool = False
    simulated: bool = False

    @property
    def label(self) -> str:
        return label(self.card.name, self.arm)

    @property
    def title(self) -> str:
        return f"{self.label} (simulated)" if self.simulated else self.label

    @property
    def prompt_source(self) -> str:
        return self.board.prompt(self.households[0], self.card.contract).source

    def tasks(self, calculator: Calculator) -> list[Task]:
        return build_tasks(self.board, self.households, self.card.contract, self.arm, calculator)

    def manifest(self, tasks: Sequence[Task], engine_fingerprint: str | None) -> Manifest:
        conventions = json.dumps(self.board.conventions, sort_keys=True).encode()
        return Manifest(
            model=self.card.name,
            arm=self.arm,
            label=self.label,
            simulated=self.simulated,
            board=_location(self.board, self.directory.path),
            scenarios=tuple(household.id for household in self.households),
            prompt_source=self.prompt_source,
            reform=self.reform,
            engine_fingerprint=engine_fingerprint,
            conventions_sha256=hashlib.sha256(conventions).hexdigest(),
            drift_allowed=self.allow_drift,
            budget_usd=self.budget_usd,
            card=attrs.asdict(self.card),
            versions={"python": platform.python_version()}
            | {name: version(name) for name in _DISTRIBUTIONS},
            tools=[
                {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
                for tool in tasks[0].tools
            ],
            limits=attrs.asdict(LIMITS),
        )


def choose_households(
    board: Board, scenarios: Sequence[str] | None, limit: int | None
) -> tuple[Household, ...]:
    """In the board's order, each once. Ids may also be separated by commas."""
    if scenarios is None:
        return board.households[:limit]
    named = [name for given in scenarios for name in given.split(",") if name.strip()]
    if not named:
        raise UsageError("--scenarios names no household.")
    wanted = {board.household(name.strip()).id for name in named}
    return tuple(household for household in board.households if household.id in wanted)[:limit]


def _location(board: Board, run: Path) -> BoardLocation:
    same_drive = board.path.anchor == run.resolve().anchor
    relative = os.path.relpath(board.path, run.resolve()) if same_drive else board.path
    return BoardLocation(board.identity, str(board.path), Path(relative).as_posix())
