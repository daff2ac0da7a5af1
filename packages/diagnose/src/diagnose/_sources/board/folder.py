"""A board of any country, read for scoring. The facts of its households are hashed, not checked."""

import functools
import math
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import attrs

from diagnose import _legacy
from diagnose._files import reading
from diagnose._records.record import RunError
from diagnose._runs.board import Board
from diagnose._sources.board import identity, questions
from diagnose._sources.board.files import read_json
from diagnose._sources.board.outputs import BRIDGE, Output, Programs, WithoutEngine
from diagnose._sources.board.weights import WEIGHTS, read_weights
from diagnose._sources.rows import Rows, read_rows

FORMAT = 2
_REFERENCES = "reference_outputs.csv"
_CURRENCIES = {"us": "$", "uk": "\N{POUND SIGN}", "gb": "\N{POUND SIGN}", "ca": "$"}

BoardOrPath = Board | str | os.PathLike[str]
_ByOutput = Mapping[str, Mapping[str, float]]


@attrs.frozen(kw_only=True)
class _Household(WithoutEngine):
    id: str
    outputs: tuple[Output, ...]
    references: Mapping[str, float]
    excluded: Mapping[str, str]
    accepted: Mapping[str, float]
    old_references: Mapping[str, float]


@attrs.frozen
class _Ancestor:
    identity: str
    references: _ByOutput
    renamed: Mapping[str, str]
    dropped: tuple[str, ...]
    accepted: _ByOutput = attrs.Factory(dict)


@attrs.frozen
class _Law:
    name: str
    statement: str

    def stated_in(self, prompt: str) -> str:
        return prompt if self.statement in prompt else f"{self.statement}\n\n{prompt}"


@attrs.frozen
class _Prompt:
    text: str
    source: str = "board"


@attrs.frozen(kw_only=True, eq=False, slots=False)
class BoardFolder(WithoutEngine):
    """What scoring, comparing and reporting need of a board. Get one from `read_board`.

    Each of the `households` has an `id`, `outputs`, `references` and `excluded` outputs. `currency`
    is the sign of the `country`'s money, or empty if it is not known. `law` has the `name` and the
    `statement` of a change of law.
    """

    path: Path
    identity: str
    country: str
    currency: str
    households: tuple[_Household, ...] = attrs.field(repr=False)
    weights: Mapping[str, float] = attrs.field(repr=False)
    law: _Law | None = attrs.field(repr=False)
    ancestors: tuple[_Ancestor, ...] = attrs.field(repr=False)
    _prompts: Mapping[str, Mapping[str, str]] = attrs.field(repr=False)
    _moved_by_reform: str | None = attrs.field(repr=False)

    def require_scorable(self) -> None:
        """Raise `RunError` if the references may follow a law that the prompts do not state."""
        if self._moved_by_reform:
            raise RunError(
                f"The references of {self.path} moved in an earlier release's upgrade, though the "
                f"engine stayed the same: {self._moved_by_reform}. If a reform moved them, models "
                "are marked against a law that they were not told. Only the engine can tell, and "
                "`pilot score` asks it. To score here, first run `pilot board upgrade` again."
            )

    def prompt(self, household: Any, contract: str) -> _Prompt:
        """The board's own prompt, under the contract "tool" or "json"."""
        if contract not in questions.CONTRACTS:
            raise ValueError(f"contract must be 'tool' or 'json', not {contract!r}")
        if not self._prompts:
            cure = BRIDGE if self.country == "us" else "Give them in a prompts.jsonl."
            raise RunError(f"{self.path} has no prompts of its own. {cure}")
        text = self._prompts[household.id][contract]
        return _Prompt(self.law.stated_in(text) if self.law else text)

    @property
    def prediction_models(self) -> tuple[str, ...]:
        """The models that the board has frozen answers of."""
        models = self._frozen.models.values() if self._frozen else ()
        return tuple(sorted(each.name for each in models if each.rows))

    def predictions(self, model: str) -> dict[str, dict[str, float | None]]:
        """A model's frozen answers without tools, by household and output."""
        return self._frozen.answers(model) if self._frozen else {}

    def prediction_errors(self, model: str) -> dict[str, dict[str, str]]:
        """The `error` beside each of those answers that is blank."""
        return self._frozen.errors_of_blanks(model) if self._frozen else {}

    @functools.cached_property
    def _frozen(self) -> Rows | None:
        paths = (self.path / name for name in ("predictions.csv", "predictions.csv.gz"))
        return next((read_rows(path, self) for path in paths if path.exists()), None)


def as_board(board: BoardOrPath) -> Board:
    return read_board(board) if isinstance(board, str | os.PathLike) else board


def read_board(path: str | os.PathLike[str]) -> BoardFolder:
    """Read the board in a folder, with no engine. Raises `RunError` with the file and the cause."""
    folder = Path(path)
    if not folder.is_dir():
        raise RunError(f"The board {folder} is not a folder.")
    about = read_json(folder / "board.json")
    if about.get("format", 1) not in range(1, FORMAT + 1):
        raise RunError(
            f"{folder} has format {about['format']!r:.20}, and this release reads up to {FORMAT}. "
            "Upgrade policybench-diagnose."
        )
    scenarios, country = questions.read_scenarios(folder / "scenarios.csv")
    programs, currency = Programs(folder / "outputs.json", country), _CURRENCIES.get(country, "")
    law, lineage = read_json(folder / "law.json"), read_json(folder / "ancestors.json")
    if about.get("law") and not law:
        raise RunError(f"{folder} is under a change of law, and its law.json is missing.")
    people = {}
    for id, scenario in scenarios.items():
        with reading(f"{id} in {folder / 'scenarios.csv'}"):
            people[id] = tuple(str(person["name"]) for person in identity.people_of(scenario))
    references = questions.read_references(folder / _REFERENCES, people, programs, currency)
    by_program: dict[str, set[float]] = defaultdict(set)
    for id, own in references.items():
        for key, value in own.items():
            by_program[programs.outputs(people[id])[key.casefold()].group].add(value)
    declared = [
        [each.group, each.engine_names, each.binary] for each in programs.settle(by_program)
    ]
    weights = _weights(folder / WEIGHTS, country, by_program, programs)
    prompts = questions.read_prompts(folder, country, scenarios)
    with reading(f"The board {folder}"):
        implied = lineage.get("implied", {})
        situations = {id: identity.situation_of(s, country, implied) for id, s in scenarios.items()}
        outputs = {id: programs.outputs(own).values() for id, own in people.items()}
        households = _households(folder, outputs, references, law)
        engine = identity.engine_version_of(read_json(folder / f"{_REFERENCES}.meta.json"), country)
        conventions = identity.conventions_of(read_json(folder / "conventions.json"))
        scored = [
            [
                h.id,
                [*situations[h.id]["people"]],
                situations[h.id],
                _cents(h.references),
                h.excluded,
            ]
            for h in households
        ]
        accepted = {each.id: _cents(each.accepted) for each in households if each.accepted}
        later = filter(None, (declared, law, {"accepted": accepted} if accepted else None))
        asked = [[each.id, situations[each.id], sorted(each.references)] for each in households]
        stated = [law["law"]["statement"]] if law else []
        # A board whose questions were edited no longer descends from anything.
        descends = lineage and lineage["questions"] == identity.digest([asked, prompts, *stated])
        steps = lineage["ancestors"] if descends else []
        return BoardFolder(
            path=folder.resolve(),
            identity=identity.digest([scored, conventions, weights, engine, prompts, *later]),
            country=country,
            currency=currency,
            households=households,
            weights=weights,
            law=_Law(law["law"]["name"], law["law"]["statement"]) if law else None,
            ancestors=tuple(map(_ancestor, steps)),
            prompts=prompts,
            moved_by_reform=_legacy.moved_by_reform(steps, engine, households),
        )


def _households(
    folder: Path,
    possible: Mapping[str, Iterable[Output]],
    references: _ByOutput,
    law: Mapping[str, Any],
) -> tuple[_Household, ...]:
    excluded = questions.read_exclusions(folder / "reference_exclusions.json", references)
    accepted: dict[str, dict[str, float]] = defaultdict(dict)
    for ruled in read_json(folder / "rulings.json").get("references", ()):
        if ruled["decision"] == "either":
            accepted[ruled["scenario_id"]][ruled["variable"]] = ruled["value"]

    def asked(values: _ByOutput, id: str) -> dict[str, float]:
        return {key: float(v) for key, v in values.get(id, {}).items() if key in references[id]}

    return tuple(
        _Household(
            id=id,
            outputs=tuple(each for each in possible[id] if each.key in own),
            references={each.key: own[each.key] for each in possible[id] if each.key in own},
            excluded=excluded[id],
            accepted=asked(accepted, id),
            old_references=asked(law.get("old_references", {}), id),
        )
        for id, own in references.items()
    )


def _weights(path: Path, country: str, asked: Collection[str], known: Programs) -> dict[str, float]:
    """A program of the board's own that has no weight gets the mean of the others."""
    weights = read_weights(path, country) if path.exists() else dict(known.published)
    # One of these is more likely misspelt than meant to get the mean.
    undefined = {*known.published, *known.guessed}
    if missing := sorted(undefined.intersection(asked) - weights.keys()):
        raise RunError(
            f"{path} must give a weight for {', '.join(missing)}. Write 0 to ignore one."
        )
    counted = [weight for weight in weights.values() if weight] or [1.0]
    return dict.fromkeys(asked, math.fsum(counted) / len(counted)) | weights


def _cents(values: Mapping[str, float]) -> dict[str, float]:
    return {key: round(value, 2) for key, value in values.items()}


def _ancestor(stored: Mapping[str, Any]) -> _Ancestor:
    return _Ancestor(
        **{name: stored[name] for name in attrs.fields_dict(_Ancestor) if name in stored}
    )
