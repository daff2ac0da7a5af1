"""One start of a study in its folder, as the cells that `contracts` runs.

`pilot run`, `pilot study run`, their dry runs and `pilot.Study` all plan here. A run is a study of
one cell, which is kept flat in its folder.
"""

import functools
import hashlib
import json
import os
import platform
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import attrs

from contracts import Cell, ModelCard, Start, last_budget, vendor_of
from engine_bridge import Calculator
from pilot._errors import UsageError
from pilot._folders.directory import RunDirectory
from pilot._folders.manifest import BoardLocation
from pilot._run.arms import Arm, build_tasks
from pilot._run.design import DEFAULT_BUDGET_USD, Design, Terms

T = TypeVar("T")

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


@attrs.frozen(slots=False)
class Plan:
    """A study, and the folder and terms of this start. `flat` keeps its one cell in the folder."""

    study: Design
    folder: Path
    terms: Terms
    flat: bool = False

    @functools.cached_property
    def budget_usd(self) -> float | None:
        """The study's own cap, or else the one that last stood in the folder."""
        if self.study.no_budget or self.study.budget_usd is not None:
            return self.study.budget_usd
        if (manifest := RunDirectory(self.folder).manifest()) and manifest.study:
            raise UsageError(
                f"{self.folder} is a cell of the study {manifest.study}, whose budget covers all "
                "its cells. Go on with `pilot study run`, or give this cell its own --budget-usd."
            )
        last = last_budget(self.folder)
        return DEFAULT_BUDGET_USD if last is None else last

    @property
    def board_copy(self) -> Path | None:
        """Another engine would make another sample, so a folder keeps the one that it was asked."""
        return self.folder / "sample-board" if self.study.keep_board else None

    @property
    def uses_engine(self) -> bool:
        return any(arm.tools for arm in self.study.arms)

    def keyed(self, name: str, values: Iterable[T]) -> dict[str, T]:
        """The study's models or arms, by the keys that `Problems` gives them."""
        return {"" if self.flat else f"{name}[{n}]": each for n, each in enumerate(values)}

    def cells(self, calculator: Calculator) -> list[Cell]:
        study = self.study
        once = [self._cell(card, arm, calculator) for card in study.models for arm in study.arms]
        return [attrs.evolve(cell, repeat=n + 1) for cell in once for n in range(study.repeats)]

    def start(self, cells: Iterable[Cell]) -> Start:
        """The start of those cells, held against all that the folder has. It writes nothing yet."""
        study = self.study
        fields = {
            "name": study.name,
            "simulated": self.terms.simulate,
            "board": self._board_seen_from(self.folder),
            "models": [card.name for card in study.models],
            "arms": [arm.name for arm in study.arms],
            "control": study.control or study.arms[0].name,
            "repeats": study.repeats,
            "seed": study.seed,
        }
        stored = None if self.flat else fields
        return Start(self.folder, cells, budget_usd=self.budget_usd, study=stored)

    def _cell(self, card: ModelCard, arm: Arm, calculator: Calculator) -> Cell:
        board, households = self.study.board, self.study.households
        search = arm.search(allow_unbounded=self.terms.allow_unbounded_search)
        source = "arm" if arm.prompts else board.prompt(households[0], card.contract).source
        return Cell(
            card=card,
            tasks=build_tasks(board, households, card.contract, arm, calculator, search),
            limits=arm.limits,
            reserve_usd=self.study.reserve_usd,
            provider=vendor_of(card),
            record_fields={
                "arm": arm.name,
                "label": card.name + arm.label_ending,
                "explained_by": arm.explained_by,
                "prompt_source": source,
            },
            conditions={
                "arm": arm.name,
                "simulated": self.terms.simulate,
                "board_identity": board.identity,
                "engine_fingerprint": calculator.fingerprint if arm.tools else None,
                "arm_definition": arm.definition(),
            },
            describe=self._manifest_fields,
        )

    def _manifest_fields(self, directory: Path) -> dict[str, Any]:
        conventions = json.dumps(self.study.board.conventions, sort_keys=True).encode()
        return {
            "board": self._board_seen_from(directory),
            "reform": self.terms.reform,
            "conventions_sha256": hashlib.sha256(conventions).hexdigest(),
            "drift_allowed": self.terms.allow_drift,
            "versions": _versions(),
        }

    def _board_seen_from(self, folder: Path) -> dict[str, str]:
        """Where the board is, written with `/` so that any system can follow it."""
        board, origin = self.study.board, folder.resolve()
        place = self.board_copy.resolve() if self.board_copy else board.path
        path = os.path.relpath(place, origin) if place.anchor == origin.anchor else place
        return attrs.asdict(BoardLocation(board.identity, place.as_posix(), Path(path).as_posix()))


@functools.cache
def _versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _DISTRIBUTIONS}
