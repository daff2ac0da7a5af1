"""Where the calculator no longer gives a board's references, and the likely reason."""

import re
from collections.abc import Iterable, Sequence

import attrs

from diagnose import hits
from engine_bridge import Board, Calculator, Household, Reproduction, reproduce
from pilot._errors import UsageError
from pilot._screens.terminal import say, table

_OLDEST_SUPPORTED_ENGINE = (2, 41)


@attrs.frozen
class Drift:
    """A board's references beside the calculator's values. Excluded outputs never count."""

    board: Board
    engine_version: str
    rows: Sequence[Reproduction]
    reform: str | None = None

    @property
    def scored(self) -> list[Reproduction]:
        return [row for row in self.rows if not row.excluded]

    @property
    def mismatches(self) -> list[Reproduction]:
        return [row for row in self.scored if not matches(row)]

    def summary(self) -> dict[str, object]:
        scored, mismatches = self.scored, self.mismatches
        return {
            "board": self.board.identity,
            "households": len({row.scenario_id for row in self.rows}),
            "scored_outputs": len(scored),
            "matches": len(scored) - len(mismatches),
            "excluded_outputs": len(self.rows) - len(scored),
            "engine_version": self.engine_version,
            "board_engine_version": self.board.engine_version,
            "reform": self.reform,
            "likely_cause": self.likely_cause(),
            "mismatches": [
                {
                    "scenario_id": row.scenario_id,
                    "variable": row.key,
                    "reference": row.reference,
                    "tool_value": row.value,
                    "error": row.error,
                }
                for row in mismatches
            ],
        }

    def show(self) -> None:
        scored, mismatches = self.scored, self.mismatches
        if mismatches:
            table(
                ("scenario", "output", "reference", "calculator"),
                [
                    (r.scenario_id, r.key, _number(r.reference), _number(r.value))
                    for r in mismatches
                ],
            )
        say(
            f"{len(scored) - len(mismatches):,} of {len(scored):,} scored references reproduced "
            f"on policyengine-us {self.engine_version}."
        )
        if cause := self.likely_cause():
            say(cause)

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


def matches(row: Reproduction) -> bool:
    return hits(row.value, row.reference, binary=row.binary)


def measure_drift(
    board: Board,
    calculator: Calculator,
    households: Iterable[Household] | None = None,
    *,
    reform: str | None = None,
) -> Drift:
    return Drift(board, calculator.engine_version, reproduce(board, calculator, households), reform)


def require_no_drift(
    board: Board,
    calculator: Calculator,
    households: Iterable[Household],
    *,
    reform: str | None = None,
) -> None:
    """Refuse a run in which the model would be blamed for the calculator's own differences."""
    drift = measure_drift(board, calculator, households, reform=reform)
    if mismatches := drift.mismatches:
        first = mismatches[0]
        raise UsageError(
            f"The calculator misses {len(mismatches):,} of {len(drift.scored):,} scored "
            f"references, such as {first.key} of {first.scenario_id} ({_number(first.value)} "
            f"against {_number(first.reference)}). {drift.likely_cause()} `pilot oracle` lists "
            "them all; --allow-drift runs anyway, and counts them against the model."
        )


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
    return advice


def _number(value: float | None) -> str:
    return "no value" if value is None else f"{value:,.2f}"
