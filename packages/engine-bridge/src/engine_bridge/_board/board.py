"""Reading a board, and its identity."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import attrs

from engine_bridge._board import files
from engine_bridge._board.households import Household, build_household
from engine_bridge._board.predictions import Answers, read_predictions
from engine_bridge._board.prompts import CONTRACTS, Prompt, Prompts, read_prompts
from engine_bridge._board.provenance import check_format, read_conventions, read_engine_version
from engine_bridge._board.references import read_exclusions, read_references, read_scenarios
from engine_bridge._board.rendering import render_prompt
from engine_bridge._board.weights import read_weights
from engine_bridge._errors import BoardError

_OPTIONAL = (files.EXCLUSIONS, files.WEIGHTS, files.CONVENTIONS, files.PREDICTIONS, files.PROMPTS)


@attrs.frozen(kw_only=True, eq=False)
class Board:
    """Households with reference answers. Get one from `read_board`.

    `households` are in the order of their ids. `weights` maps each `Output.group` to its weight.
    `engine_version` is the policyengine-us that made the references, if the board says.
    `warnings` are things in the folder that were passed over and may be mistakes.
    """

    path: Path
    year: int
    households: tuple[Household, ...] = attrs.field(repr=False)
    conventions: Mapping[str, Mapping[str, Any]] = attrs.field(repr=False)
    weights: Mapping[str, float] = attrs.field(repr=False)
    engine_version: str | None
    warnings: tuple[str, ...] = attrs.field(repr=False)
    _prompts: Prompts = attrs.field(repr=False)

    @cached_property
    def identity(self) -> str:
        """A hash of what the board asks and how it is scored, whatever the files' layout.

        References count to the cent, since spreadsheets drop later digits. Frozen predictions do
        not count: adding a model's answers leaves the questions as they were. Stored runs hold
        this hash, so its recipe can never change.
        """
        households = [
            [
                each.id,
                list(each.situation["people"]),
                each.situation,
                {key: round(value, 2) for key, value in each.references.items()},
                each.excluded,
            ]
            for each in self.households
        ]
        content = [households, self.conventions, self.weights, self.engine_version, self._prompts]
        # Reading every number back as a float makes 77 and 77.0, and 0.0 and -0.0, the same.
        plain = json.loads(json.dumps(content), parse_int=_plain_float, parse_float=_plain_float)
        return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()

    def household(self, scenario_id: str) -> Household:
        if scenario_id not in self._by_id:
            raise BoardError(
                f"{self.path} has no scenario {files.quote(scenario_id)}; its ids run from "
                f"{self.households[0].id} to {self.households[-1].id}"
            )
        return self._by_id[scenario_id]

    def prompt(self, household: Household, contract: str) -> Prompt:
        """The board's own prompt under the contract "tool" or "json", or else a rendered one."""
        if contract not in CONTRACTS:
            raise ValueError(f"contract must be 'tool' or 'json', not {contract!r}")
        if self._prompts:
            return Prompt(self._prompts[household.id][contract], "board")
        return Prompt(render_prompt(household, contract), "rendered")

    def predictions(self, model: str) -> Answers:
        """A model's frozen answers without tools, as `{scenario id: {output: value or None}}`.

        Empty if the board has none. The file can be large, so it is first read here.
        """
        for name, answers in self._frozen_answers.items():
            if name.casefold() == model.casefold():
                return {scenario_id: dict(values) for scenario_id, values in answers.items()}
        return {}

    @property
    def prediction_models(self) -> tuple[str, ...]:
        """The models that have frozen answers."""
        return tuple(sorted(self._frozen_answers))

    @cached_property
    def _by_id(self) -> Mapping[str, Household]:
        return {each.id: each for each in self.households}

    @cached_property
    def _frozen_answers(self) -> Mapping[str, Answers]:
        return read_predictions(self.path, self.households)


def read_board(path: str | os.PathLike[str]) -> Board:
    """Read the board in a folder, without the engine.

    Raises `BoardError`, naming the file, the row and the cause, if it is wrong or ambiguous.
    """
    folder = Path(path)
    if not folder.is_dir():
        cause = "is a file; a board is a folder" if folder.exists() else "does not exist"
        raise BoardError(f"The board {folder} {cause}")
    check_format(folder / files.ABOUT)
    scenarios = read_scenarios(folder / files.SCENARIOS)
    references = read_references(folder / files.REFERENCES, scenarios)
    excluded, strays = read_exclusions(folder / files.EXCLUSIONS, references)
    households = tuple(
        build_household(name, scenario, references[name], excluded[name])
        for name, scenario in scenarios.items()
    )
    groups = {output.group for household in households for output in household.outputs}
    return Board(
        path=folder.resolve(),
        year=households[0].year,
        households=households,
        conventions=read_conventions(folder / files.CONVENTIONS),
        weights=read_weights(folder / files.WEIGHTS, groups),
        engine_version=read_engine_version(folder / files.META),
        warnings=tuple(_warnings(folder, strays)),
        prompts=read_prompts(folder, scenarios.keys()),
    )


def _plain_float(text: str) -> float:
    return float(text) + 0.0


def _warnings(folder: Path, stray_exclusions: Sequence[str]) -> Iterator[str]:
    if stray_exclusions:
        yield (
            f"{folder / files.EXCLUSIONS}: ignored {len(stray_exclusions)} exclusion(s) for "
            f"households that are not on the board, such as {files.quote(stray_exclusions[0])}"
        )
    present = sorted(each.name for each in folder.iterdir() if each.is_file())
    for name in _OPTIONAL:
        read = [name, f"{name}.gz"] if name == files.PREDICTIONS else [name]
        if not any((folder / each).exists() for each in read):
            for other in present:
                if other.casefold().split(".")[0] == name.split(".")[0]:
                    yield f"{folder / other} is not read: a board's file must be named {name}"
