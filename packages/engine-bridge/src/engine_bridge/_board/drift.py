"""Where the calculator no longer gives a board's references, and the likely reason."""

import re
from collections.abc import Iterable

import attrs

from engine_bridge._board.board import Board
from engine_bridge._board.households import Household
from engine_bridge._board.oracle import Reproduction, reproduce
from engine_bridge._calculator import Calculator

_OLDEST_SUPPORTED_ENGINE = (2, 41)


@attrs.frozen
class Drift:
    """A board's references beside the calculator's values. Excluded outputs never count."""

    board: Board
    engine_version: str
    rows: tuple[Reproduction, ...] = attrs.field(repr=False)
    reform: str | None = None

    @property
    def scored(self) -> list[Reproduction]:
        return [row for row in self.rows if not row.excluded]

    @property
    def mismatches(self) -> list[Reproduction]:
        return [row for row in self.scored if not row.matches]

    @property
    def likely_cause(self) -> str | None:
        """What to put right, the likeliest first; None where nothing differs."""
        if not (mismatches := self.mismatches):
            return None
        causes = []
        if failed := [row for row in mismatches if row.value is None]:
            causes.append(f"The calculator failed on {failed[0].scenario_id} ({failed[0].error}).")
        if self.board.engine_version not in (None, self.engine_version):
            causes.append(_other_engine(str(self.board.engine_version), self.engine_version))
        if len(failed) < len(mismatches):
            causes.extend(self._other_causes(alone=not causes))
        return " ".join(causes)

    def _other_causes(self, *, alone: bool) -> Iterable[str]:
        if self.reform:
            yield f"The reform {self.reform} may not be the one that the references assume."
        elif not self.board.conventions:
            yield (
                f"{'Likely cause: the' if alone else 'Also, the'} board has no conventions.json. "
                "If its references assume conventions, as PolicyBench's do, add that file or "
                "give --reform FILE.py:NAME."
            )
        elif alone and self.board.engine_version:
            yield (
                "The engine is the board's and its conventions were applied, so a household, a "
                "reference or conventions.json has probably been edited."
            )
        if self.board.engine_version is None:
            yield "The board does not say which engine made its references: it may be another."


def measure_drift(
    board: Board,
    calculator: Calculator,
    households: Iterable[Household] | None = None,
    *,
    reform: str | None = None,
) -> Drift:
    """Compare the references of `households`, or of the whole board, with the calculator's values.

    `reform` is the one that the calculator was given, if any, to be named as a likely cause.
    """
    rows = tuple(reproduce(board, calculator, households))
    return Drift(board, calculator.engine_version, rows, reform)


def _other_engine(wanted: str, installed: str) -> str:
    requirement = f"policyengine-us=={wanted}"
    advice = (
        f"Likely cause: the references come from policyengine-us {wanted}, and {installed} is "
        f"installed. Install the board's engine with `pip install {requirement}` or "
        f"`uv pip install {requirement}`; in a checkout, which pins the engine, run "
        f"`uv run --with {requirement} pilot ...`."
    )
    if tuple(map(int, re.findall(r"[0-9]+", wanted)[:2])) < _OLDEST_SUPPORTED_ENGINE:
        advice += " That engine is older than any that this release supports, and may not load."
    return f"{advice} Or move the board to this engine with `pilot board upgrade`."
