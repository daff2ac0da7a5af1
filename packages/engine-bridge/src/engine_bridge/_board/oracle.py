"""What a calculator gives for a board's outputs when it is handed the true households."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs

from engine_bridge._board.board import Board
from engine_bridge._board.households import Household
from engine_bridge._calculator import Calculator
from engine_bridge._errors import EngineError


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

    @property
    def matches(self) -> bool:
        """Whether the value would be scored as right."""
        return self.value is not None and agree(self.value, self.reference, binary=self.binary)


def agree(value: float, reference: float, *, binary: bool) -> bool:
    """The scorer's hit rule, for a package that cannot import the scorer: within $1, or equal."""
    # In binary floating point 2.14 - 1.14 is a shade over 1.
    return abs(value - reference) <= (0 if binary else 1 + 1e-9)


def calculate_outputs(
    households: Sequence[Household], calculator: Calculator
) -> list[dict[str, float]]:
    """Each household's outputs, to the cent. Raises `EngineError` if any has no value."""
    variables = sorted({output.variables[0] for each in households for output in each.outputs})
    situations = [each.situation for each in households]
    answers = []
    for household, evaluation in zip(
        households, calculator.evaluate(situations, variables, households[0].year), strict=True
    ):
        values = {}
        for output in household.outputs:
            if (value := output.read(evaluation.values)) is None:
                cause = evaluation.error or evaluation.errors.get(output.variables[0], "no value")
                raise EngineError(
                    f"The engine cannot compute {output.key} for {household.id}: {cause}"
                )
            values[output.key] = round(value, 2) + 0.0
        answers.append(values)
    return answers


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
