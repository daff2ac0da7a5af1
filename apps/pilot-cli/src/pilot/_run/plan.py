"""What one start of a run is to do, and the manifest that says so."""

import functools
import hashlib
import json
import os
import platform
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import attrs

from contracts import Cell, ModelCard
from engine_bridge import Board, Calculator, Household
from pilot._errors import UsageError
from pilot._files import write_bytes
from pilot._run.arms import Arm, build_tasks
from pilot._run.directory import RunDirectory
from pilot._run.manifest import BoardLocation, Manifest

DEFAULT_BUDGET_USD = 50.0
# Another engine would make another sample, so a run keeps the one that it was asked.
SAMPLE_COPY = "sample-board"

_DISTRIBUTIONS = (
    "policybench-pilot",
    "policybench-contracts",
    "policybench-engine-bridge",
    "policyengine-us",
    "policyengine-core",
    "openai",
    "anthropic",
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
    workers: int = 8
    reserve_usd: float | None = None
    reform: str | None = None
    allow_drift: bool = False
    allow_unbounded_search: bool = False
    simulated: bool = False
    # Where the board's files are to be kept, if its own folder will not last.
    board_copy: Path | None = None
    provider: str = ""
    study: str | None = None

    @property
    def label(self) -> str:
        return self.card.name + self.arm.label_ending

    @property
    def title(self) -> str:
        return f"{self.label} (simulated)" if self.simulated else self.label

    @property
    def prompt_source(self) -> str:
        if self.arm.prompts:
            return "arm"
        return self.board.prompt(self.households[0], self.card.contract).source

    def cell(self, calculator: Calculator) -> Cell:
        card, arm = self.card, self.arm
        search = arm.search(allow_unbounded=self.allow_unbounded_search)
        return Cell(
            card=card,
            tasks=build_tasks(self.board, self.households, card.contract, arm, calculator, search),
            journal=self.directory.journal,
            limits=arm.limits,
            reserve_usd=self.reserve_usd,
            provider=self.provider,
            record_fields={
                "arm": arm.name,
                "label": self.label,
                "explained_by": arm.explained_by,
                "simulated": self.simulated,
                "prompt_source": self.prompt_source,
                "board_identity": self.board.identity,
                "engine_fingerprint": calculator.fingerprint if arm.uses_engine else None,
                "arm_definition": arm.definition(),
            },
        )

    def keep_board_copy(self) -> None:
        if self.board_copy:
            for file in self.board.path.iterdir():
                write_bytes(self.board_copy / file.name, file.read_bytes())

    def manifest(self, cell: Cell, start: int) -> Manifest:
        conventions = json.dumps(self.board.conventions, sort_keys=True).encode()
        return Manifest(
            model=self.card.name,
            arm=self.arm.name,
            label=self.label,
            simulated=self.simulated,
            board=locate(self.board, self.board_copy, self.directory.path),
            scenarios=tuple(household.id for household in self.households),
            prompt_source=self.prompt_source,
            reform=self.reform,
            engine_fingerprint=cell.record_fields["engine_fingerprint"],
            conventions_sha256=hashlib.sha256(conventions).hexdigest(),
            drift_allowed=self.allow_drift,
            budget_usd=self.budget_usd,
            card=attrs.asdict(self.card),
            versions=_versions(),
            tools=[
                {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
                for tool in cell.tasks[0].tools
            ],
            limits=attrs.asdict(self.arm.limits),
            arm_definition=self.arm.definition(),
            start=start,
            study=self.study,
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


def locate(board: Board, copy: Path | None, seen_from: Path) -> BoardLocation:
    place, origin = copy.resolve() if copy else board.path, seen_from.resolve()
    relative = os.path.relpath(place, origin) if place.anchor == origin.anchor else place
    return BoardLocation(board.identity, str(place), Path(relative).as_posix())


@functools.cache
def _versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _DISTRIBUTIONS}
