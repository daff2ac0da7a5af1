"""One cell of a study as it is to be run, and the `contracts.Cell` that runs it."""

import functools
import hashlib
import json
import os
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

import attrs

from contracts import Cell, ModelCard, vendor_of
from engine_bridge import Board, Calculator
from pilot._run.arms import Arm, build_tasks
from pilot._run.design import Design, Terms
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


# Another engine would make another sample, so a folder keeps the one that it was asked.
SAMPLE_COPY = "sample-board"


@attrs.frozen
class Plan:
    """One model in one arm and one repeat, at one start."""

    study: Design
    terms: Terms
    card: ModelCard
    arm: Arm
    repeat: int = 1
    # A rehearsal changes the card's address, and must not change whose rate it shares.
    provider: str = attrs.Factory(lambda self: vendor_of(self.card), takes_self=True)

    @property
    def board(self) -> Board:
        return self.study.board

    @property
    def board_copy(self) -> Path | None:
        return self.terms.folder / SAMPLE_COPY if self.study.keep_board else None

    @property
    def label(self) -> str:
        return self.card.name + self.arm.label_ending

    @property
    def prompt_source(self) -> str:
        if self.arm.prompts:
            return "arm"
        return self.board.prompt(self.study.households[0], self.card.contract).source

    def cell(self, calculator: Calculator) -> Cell:
        card, arm = self.card, self.arm
        search = arm.search(allow_unbounded=self.terms.allow_unbounded_search)
        return Cell(
            card=card,
            tasks=build_tasks(
                self.board, self.study.households, card.contract, arm, calculator, search
            ),
            limits=arm.limits,
            reserve_usd=self.study.reserve_usd,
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
                "simulated": self.terms.simulate,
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
            "reform": self.terms.reform,
            "conventions_sha256": hashlib.sha256(conventions).hexdigest(),
            "drift_allowed": self.terms.allow_drift,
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
