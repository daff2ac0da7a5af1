"""One cell of a study as it is to be run, and the `contracts.Cell` that runs it."""

import functools
import hashlib
import json
import os
import platform
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import attrs

from contracts import Cell, ModelCard, vendor_of
from engine_bridge import Board, Calculator, Household
from pilot._run.arms import Arm, build_tasks
from pilot._run.manifest import BoardLocation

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
    """One model in one arm and one repeat.

    Attributes
    ----------
    provider
        Whose rate it shares. A rehearsal changes the card's address, and must not change this.
    board_copy
        Where the board's files are to be kept, if its own folder will not last.
    """

    board: Board
    households: Sequence[Household]
    card: ModelCard
    arm: Arm
    repeat: int = 1
    provider: str = attrs.Factory(lambda self: vendor_of(self.card), takes_self=True)
    reserve_usd: float | None = None
    reform: str | None = None
    allow_drift: bool = False
    allow_unbounded_search: bool = False
    simulated: bool = False
    board_copy: Path | None = None

    @property
    def label(self) -> str:
        return self.card.name + self.arm.label_ending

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
            limits=arm.limits,
            reserve_usd=self.reserve_usd,
            provider=self.provider,
            repeat=self.repeat,
            record_fields={
                "arm": arm.name,
                "label": self.label,
                "explained_by": arm.explained_by,
                "prompt_source": self.prompt_source,
            },
            conditions={
                "arm": arm.name,
                "simulated": self.simulated,
                "board_identity": self.board.identity,
                "engine_fingerprint": calculator.fingerprint if arm.uses_engine else None,
                "arm_definition": arm.definition(),
            },
            describe=self._manifest_fields,
        )

    def _manifest_fields(self, directory: Path) -> dict[str, Any]:
        conventions = json.dumps(self.board.conventions, sort_keys=True).encode()
        return {
            "board": attrs.asdict(locate(self.board, self.board_copy, directory)),
            "reform": self.reform,
            "conventions_sha256": hashlib.sha256(conventions).hexdigest(),
            "drift_allowed": self.allow_drift,
            "versions": _versions(),
        }


def title_of(name: str, *, simulated: bool) -> str:
    return f"{name} (simulated)" if simulated else name


def locate(board: Board, copy: Path | None, seen_from: Path) -> BoardLocation:
    """Where the board is, written with `/` so that any system can follow it."""
    place, origin = copy.resolve() if copy else board.path, seen_from.resolve()
    relative = os.path.relpath(place, origin) if place.anchor == origin.anchor else place
    return BoardLocation(board.identity, place.as_posix(), Path(relative).as_posix())


@functools.cache
def _versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _DISTRIBUTIONS}
