"""What scoring needs from a board. `engine_bridge.Board` satisfies it as it is."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from itertools import dropwhile
from pathlib import Path
from typing import Protocol

# {scenario id: {output: value, or None for no answer}}
Answers = Mapping[str, Mapping[str, float | None]]


class ScoredOutput(Protocol):
    @property
    def key(self) -> str: ...

    @property
    def binary(self) -> bool: ...

    @property
    def group(self) -> str:
        """The program under which it is weighted."""


class ScoredHousehold(Protocol):
    """It may also map outputs to a second `accepted` value, and to their `old_references`."""

    @property
    def id(self) -> str: ...

    @property
    def outputs(self) -> Sequence[ScoredOutput]: ...

    @property
    def references(self) -> Mapping[str, float]: ...

    @property
    def excluded(self) -> Collection[str]: ...


class Board(Protocol):
    """Households with their references, and the weight of each program.

    More is used where a board has it:

    predictions(model), prediction_errors(model), prediction_models
        The answers that models gave without tools, and the `error` of each that is blank.
    prompt(household, contract)
        An object with the `text`, by which a run of another board can be scored on this one.
    ancestors
        Each `Ancestor`, its parent first: the same questions, with earlier references.
    currency, country, law
        The sign of its money, its country's code, and a change of law that has a `name`.
    require_scorable()
        Raises where a score on its references would be wrong.
    """

    @property
    def identity(self) -> str:
        """What a run's manifest calls the board."""

    @property
    def households(self) -> Sequence[ScoredHousehold]: ...

    @property
    def weights(self) -> Mapping[str, float]: ...


class StoredBoard(Board, Protocol):
    """A board that has a folder, by which a run can find it again."""

    @property
    def path(self) -> Path: ...


class Ancestor(Protocol):
    """An earlier board, and the engine's names that changed in the upgrade from it."""

    @property
    def identity(self) -> str: ...

    @property
    def references(self) -> Mapping[str, Mapping[str, float]]: ...

    @property
    def renamed(self) -> Mapping[str, str]: ...

    @property
    def dropped(self) -> Collection[str]: ...


def currency_of(board: Board) -> str:
    return str(getattr(board, "currency", "$"))


def law_of(board: Board) -> str | None:
    """The name of the change of law that the board's prompts state, if they state one."""
    return getattr(getattr(board, "law", None), "name", None)


def prompt_digests(board: Board, contract: str) -> dict[str, str]:
    """Each household's prompt, hashed as a record holds it. Empty if the board gives none."""
    if not hasattr(board, "prompt"):
        return {}
    texts = {each.id: board.prompt(each, contract).text for each in board.households}
    return {
        id: hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
        for id, text in texts.items()
    }


def ancestor_of(board: Board, identity: str | None) -> Ancestor | None:
    return next(iter(_steps_since(board, identity)), None)


def renames_since(board: Board, identity: str | None) -> dict[str, str | None]:
    """What each of an earlier engine's variables is called on this board; None if it is gone."""
    renames: dict[str, str | None] = {}
    for step in _steps_since(board, identity):
        changed = {**step.renamed, **dict.fromkeys(step.dropped)}
        renames = changed | {old: now and changed.get(now, now) for old, now in renames.items()}
    return renames


def _steps_since(board: Board, identity: str | None) -> list[Ancestor]:
    """The ancestor of this identity, and then each later one."""
    ancestors = () if identity == board.identity else getattr(board, "ancestors", ())
    return list(dropwhile(lambda each: each.identity != identity, reversed(ancestors)))
