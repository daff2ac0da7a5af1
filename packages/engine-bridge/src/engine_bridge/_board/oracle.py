"""Whether a calculator gives a board's references when it is handed the true households."""

from collections.abc import Iterable, Mapping
from typing import Any

import attrs

from engine_bridge._board.board import Board
from engine_bridge._board.households import Household
from engine_bridge._calculator import Calculator


@attrs.frozen(kw_only=True)
class Reproduction:
    """A reference beside the calculator's value. Where there is no value, `error` says why."""

    scenario_id: str
    key: str
    reference: float
    value: float | None
    binary: bool
    excluded: bool
    error: str | None = None


def reproduce(
    board: Board, calculator: Calculator, households: Iterable[Household] | None = None
) -> list[Reproduction]:
    """Send each true household through `calculate_household`, as a faultless model would."""
    chosen = board.households if households is None else tuple(households)
    results = calculator.call_many(
        {
            "situation": household.situation,
            "variables": sorted({output.variables[0] for output in household.outputs}),
            "period": str(household.year),
        }
        for household in chosen
    )
    return [
        reproduction
        for household, result in zip(chosen, results, strict=True)
        for reproduction in _compare(household, result)
    ]


def _compare(household: Household, result: Mapping[str, Any]) -> Iterable[Reproduction]:
    entries = result.get("results", {})
    values = {name: entry.get("values", {}) for name, entry in entries.items()}
    for output in household.outputs:
        value = output.read(values)
        yield Reproduction(
            scenario_id=household.id,
            key=output.key,
            reference=household.references[output.key],
            value=value,
            binary=output.binary,
            excluded=output.key in household.excluded,
            error=_error(result, output.variables[0]) if value is None else None,
        )


def _error(result: Mapping[str, Any], variable: str) -> str:
    if "error" in result:
        detail = result.get("message") or "; ".join(map(str, result.get("problems", [])))
        return f"{result['error']}: {detail}"
    return f"engine: {result['results'][variable].get('error', 'the value is not finite')}"
