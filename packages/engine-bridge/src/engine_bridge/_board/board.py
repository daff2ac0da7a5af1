"""A board, and its identity."""

import hashlib
import json
import os
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import attrs

from engine_bridge._board.households import Household, Renames, Ruled
from engine_bridge._board.outputs import Definition
from engine_bridge._board.prompts import render_prompt
from engine_bridge._board.reading.predictions import Answers, Predictions, read_predictions
from engine_bridge._board.reading.prompts import CONTRACTS, Prompt, Prompts
from engine_bridge._board.reading.provenance import Ancestor
from engine_bridge._board.reading.rulings import Ruling
from engine_bridge._board.storage import files
from engine_bridge._calls.change_of_law import ChangeOfLaw
from engine_bridge._errors import BoardError


@attrs.frozen(kw_only=True, eq=False)
class Board:
    """Households with reference answers. Get one from `read_board`.

    `households` are in the order of their ids. `weights` maps each `Output.group` to its weight.
    `engine_version` is the policyengine-us that made the references, if the board says.
    `warnings` are things in the folder that were passed over or filled in, and may be mistakes.
    `ancestors` are the boards that it was upgraded or ruled from, its parent first. `ruled` are
    the references that each of its `rulings` moved.
    """

    path: Path
    year: int
    households: tuple[Household, ...] = attrs.field(repr=False)
    conventions: Mapping[str, Mapping[str, Any]] = attrs.field(repr=False)
    weights: Mapping[str, float] = attrs.field(repr=False)
    engine_version: str | None
    warnings: tuple[str, ...] = attrs.field(repr=False)
    ancestors: tuple[Ancestor, ...] = attrs.field(repr=False)
    rulings: tuple[Ruling, ...] = attrs.field(repr=False)
    ruled: tuple[Ruled, ...] = attrs.field(repr=False)
    _prompts: Prompts = attrs.field(repr=False)
    _own_outputs: tuple[Definition, ...] = attrs.field(repr=False)
    _about: Mapping[str, Any] = attrs.field(repr=False)
    _implied: Renames = attrs.field(repr=False)
    #: Its own outputs and its law as its files state them, where it has any.
    _also_hashed: Sequence[object] = attrs.field(repr=False)
    _check_law: Callable[["Board"], None] = attrs.field(repr=False)

    @property
    def law(self) -> ChangeOfLaw | None:
        """The change of law that its references follow and its prompts state."""
        return self.households[0].law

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
                *each.statements,
            ]
            for each in self.households
        ]
        content = [households, self.conventions, self.weights, self.engine_version, self._prompts]
        more = list(self._also_hashed)
        if accepted := {
            each.id: {key: round(value, 2) for key, value in each.accepted.items()}
            for each in self.households
            if each.accepted
        }:
            more.append({"accepted": accepted})
        return _digest([*content, *more])

    def describe(self) -> dict[str, Any]:
        """What `pilot board check --json` says of it. `nonzero` counts scored references."""
        asked = [(each, output) for each in self.households for output in each.outputs]
        nonzero = dict.fromkeys(sorted({output.group for _, output in asked}), 0)
        for household, output in asked:
            if household.references[output.key] and output.key not in household.excluded:
                nonzero[output.group] += 1
        excluded = sum(len(household.excluded) for household in self.households)
        return {
            "board": self.identity,
            "year": self.year,
            "households": len(self.households),
            "states": len({household.state for household in self.households}),
            "scored_outputs": len(asked) - excluded,
            "excluded_outputs": excluded,
            "nonzero": nonzero,
            "board_engine_version": self.engine_version,
            "conventions": len(self.conventions),
            "law": self.law and self.law.name,
            "moved_by_law": sum(len(h.old_references.keys() - h.excluded) for h in self.households),
            "rulings": {each.name: each.decision for each in self.rulings},
            "prompt_source": "board" if self._prompts else "rendered",
            "prediction_models": list(self.prediction_models),
            "warnings": list(self.warnings),
        }

    def require_scorable(self) -> None:
        """Raise `BoardError` if an upgrade moved the references to a law that no prompt states."""
        self._check_law(self)

    def ancestor(self, identity: str) -> Ancestor | None:
        """The board of this identity, if this one was upgraded from it, directly or not."""
        return next((each for each in self.ancestors if each.identity == identity), None)

    def household(self, scenario_id: str) -> Household:
        if scenario_id not in self._by_id:
            raise BoardError(
                f"{self.path} has no scenario {files.quote(scenario_id)}; its ids run from "
                f"{self.households[0].id} to {self.households[-1].id}"
            )
        return self._by_id[scenario_id]

    def choose(
        self, scenarios: Sequence[str] | None = None, limit: int | None = None
    ) -> tuple[Household, ...]:
        """The first `limit` of those named, in the board's order. Commas may separate the ids."""
        if scenarios is None:
            return self.households[:limit]
        named = [name for given in scenarios for name in given.split(",") if name.strip()]
        if not named:
            raise BoardError("The list of scenarios names no household.")
        wanted = {self.household(name.strip()).id for name in named}
        return tuple(each for each in self.households if each.id in wanted)[:limit]

    def prompt(self, household: Household, contract: str) -> Prompt:
        """The board's own prompt under the contract "tool" or "json", or else a rendered one."""
        if contract not in CONTRACTS:
            raise ValueError(f"contract must be 'tool' or 'json', not {contract!r}")
        if self._prompts:
            text = self._prompts[household.id][contract]
            return Prompt(self.law.stated_in(text) if self.law else text, "board")
        return Prompt(render_prompt(household, contract), "rendered")

    def predictions(self, model: str) -> dict[str, dict[str, float | None]]:
        """A model's frozen answers without tools, as `{scenario id: {output: value or None}}`.

        Empty if the board has none. The file can be large, so it is first read here.
        """
        return _column(self._answers_of(model), "prediction")

    def predictions_with(
        self, path: str | os.PathLike[str]
    ) -> dict[str, dict[str, dict[str, float | None]]]:
        """Each frozen model's `predictions`, and those of a file, which win for a model in both."""
        if not (more := read_predictions(Path(path), self.households)):
            raise BoardError(f"{path} has no answer to anything that the board asks")
        given = set(map(str.casefold, more))
        everyone = {
            m: own for m, own in self._predictions.items() if m.casefold() not in given
        } | more
        return {model: _column(answers, "prediction") for model, answers in everyone.items()}

    def prediction_errors(self, model: str) -> dict[str, dict[str, str]]:
        """The `error` beside each blank frozen answer, as `{scenario id: {output: text}}`."""
        return _column(self._answers_of(model), "error")

    def explanations(self, model: str) -> dict[str, dict[str, str]]:
        """What the model wrote beside its frozen answers, as `{scenario id: {output: text}}`."""
        return _column(self._answers_of(model), "explanation")

    @property
    def prediction_models(self) -> tuple[str, ...]:
        """The models that have frozen answers."""
        return tuple(sorted(self._predictions))

    @property
    def predictions_file(self) -> Path | None:
        """The file of frozen answers, if the board has one."""
        return next(iter(files.plain_and_packed(self.path, files.PREDICTIONS)), None)

    def _answers_of(self, model: str) -> Answers:
        by_name = {name.casefold(): answers for name, answers in self._predictions.items()}
        return by_name.get(model.casefold(), {})

    @cached_property
    def _by_id(self) -> Mapping[str, Household]:
        return {each.id: each for each in self.households}

    @cached_property
    def _predictions(self) -> Predictions:
        read = partial(read_predictions, households=self.households)
        return files.read_either(self.path, files.PREDICTIONS, read, "answers") or {}


def _column(answers: Answers, name: str) -> dict[str, dict[str, Any]]:
    return {
        scenario_id: {key: cell for key, each in own.items() if (cell := getattr(each, name)) != ""}
        for scenario_id, own in answers.items()
    }


def questions_digest(households: Sequence[Household], prompts: Prompts) -> str:
    """A hash of what a model is asked, without what it is scored against."""
    asked = [
        [each.id, each.situation, sorted(each.references), *each.statements] for each in households
    ]
    stated = [law.statement] if (law := households[0].law) else []
    return _digest([asked, prompts, *stated])


def _digest(content: object) -> str:
    # Reading every number back as a float makes 77 and 77.0, and 0.0 and -0.0, the same.
    plain = json.loads(json.dumps(content), parse_int=float, parse_float=_plain_float)
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()


def _plain_float(text: str) -> float:
    return float(text) + 0.0
