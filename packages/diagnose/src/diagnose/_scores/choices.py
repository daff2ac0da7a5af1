"""The metric, programs and weights that a score is made by."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TypedDict

import attrs

from diagnose._records.record import RunError
from diagnose._runs.board import Board
from diagnose._scores.hits import EXACT, METRIC_WORDS
from diagnose._sources.board.weights import WEIGHTS, checked_weights, read_weights
from diagnose._wording import listed

Weights = str | os.PathLike[str] | Mapping[str, float]


class ScoringOptions(TypedDict, total=False):
    """The keywords that choose a score, wherever runs are scored or compared.

    Attributes
    ----------
    metric
        `exact`, which is the default, `within1pct` or `continuous`.
    programs
        Only these programs are scored.
    weights
        In place of the board's: `equal`, another weighting in its population_weights.json, a
        file, or each program's weight.
    """

    metric: str
    programs: Collection[str] | None
    weights: Weights | None


@attrs.frozen(kw_only=True)
class Scoring:
    """How a score was made. `programs` and `weights` are None where they are the board's own."""

    metric: str = EXACT
    programs: tuple[str, ...] | None = None
    weights: Mapping[str, float] | None = None
    weights_name: str | None = None

    @property
    def words(self) -> str:
        """Such as "by answers within 1%, with equal weights". Empty for PolicyBench's own score."""
        parts = [
            self.metric != EXACT and METRIC_WORDS[self.metric],
            self.programs and f"on {listed(self.programs, len(self.programs))} alone",
            self.weights_name and f"with {self.weights_name}",
        ]
        return ", ".join(part for part in parts if part)


def choose_scoring(
    board: Board,
    metric: str = EXACT,
    programs: Collection[str] | None = None,
    weights: Weights | None = None,
) -> Scoring:
    """Raises `RunError` for a name that the board does not have."""
    if metric not in METRIC_WORDS:
        raise RunError(f"The metric is {metric!r}, and not one of {', '.join(METRIC_WORDS)}.")
    if programs is None and weights is None:
        return Scoring(metric=metric)
    known = sorted({output.group for each in board.households for output in each.outputs})
    kept = known if programs is None else _programs(programs, known)
    scoring = Scoring(metric=metric, programs=None if kept == known else tuple(kept))
    if weights is None:
        return scoring
    name, found = _weights(weights, board, kept)
    if missing := [program for program in kept if program not in found]:
        raise RunError(f"There is no weight for {listed(missing)} in {name}. Give 0 to ignore one.")
    if all(found[program] == board.weights.get(program) for program in kept):
        return scoring
    return attrs.evolve(scoring, weights={each: found[each] for each in kept}, weights_name=name)


def _programs(given: Collection[str], known: list[str]) -> list[str]:
    parts = ",".join([given] if isinstance(given, str) else given).split(",")
    names = {part.strip().casefold() for part in parts} - {""}
    unknown = sorted(names - {program.casefold() for program in known})
    if unknown or not names:
        cause = f"The board has no program {listed(unknown)}" if unknown else "No program is named"
        raise RunError(f"{cause}. Its programs are {', '.join(known)}.")
    return [program for program in known if program.casefold() in names]


def _weights(given: Weights, board: Board, programs: list[str]) -> tuple[str, Mapping[str, float]]:
    if isinstance(given, Mapping):
        return "the weights given", checked_weights(given, "The weights given")
    if given == "equal":
        return "equal weights", dict.fromkeys(programs, 1.0)
    if given == "household":
        return "household weights", board.weights
    path, country = Path(given), getattr(board, "country", "us")
    if path.is_file():
        return f"the weights of {path.name}", read_weights(path, country)
    if not path.suffix and hasattr(board, "path") and (board.path / WEIGHTS).is_file():
        return f"{given} weights", read_weights(board.path / WEIGHTS, country, str(given))
    raise RunError(f"The weights {given} are not `equal`, a file, or a weighting of the board's.")
