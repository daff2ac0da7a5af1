"""Finding the outputs that a household's prompt does not determine.

A model can only enter what it is shown. Each household is therefore computed again as a careful
reader would enter it, and an output that moves is not a fair question.
"""

from collections.abc import Callable, Sequence
from typing import Any

import attrs

from engine_bridge._board import labels
from engine_bridge._board.households import Household, Situation, is_hidden
from engine_bridge._board.oracle import calculate_outputs
from engine_bridge._board.synthetic.contents import Exclusion
from engine_bridge._calculator import Calculator

# Half of the scorer's dollar, so that a right answer still hits after it is itself rounded.
_TOLERANCE = 0.5


def _rounded(situation: Situation) -> Situation:
    def shown(name: str, value: Any) -> Any:
        if name not in labels.MONEY:
            return value
        return {period: round(amount) for period, amount in value.items()}

    return _each_unit(situation, lambda unit: {k: shown(k, v) for k, v in unit.items()})


def _without_hidden(situation: Situation) -> Situation:
    return _each_unit(situation, lambda unit: {k: v for k, v in unit.items() if not is_hidden(k)})


def _each_unit(
    situation: Situation, change: Callable[[dict[str, Any]], dict[str, Any]]
) -> Situation:
    return {
        group: {name: change(unit) for name, unit in units.items()}
        for group, units in situation.items()
    }


@attrs.frozen
class _Reading:
    reason_code: str
    how: str
    enter: Callable[[Situation], Situation]


_READINGS = (
    _Reading("reference_depends_on_rounding", "with the prompt's whole dollars", _rounded),
    _Reading(
        "reference_depends_on_unlisted_input",
        "without the roles, filing and take-up flags that the prompt hides",
        _without_hidden,
    ),
    _Reading(
        "reference_depends_on_unlisted_input",
        "with whole dollars and without the flags that the prompt hides",
        lambda situation: _rounded(_without_hidden(situation)),
    ),
)


def undetermined(households: Sequence[Household], calculator: Calculator) -> list[Exclusion]:
    cases = [(household, reading) for household in households for reading in _READINGS]
    entered = [attrs.evolve(h, situation=reading.enter(h.situation)) for h, reading in cases]
    found: dict[tuple[str, str], Exclusion] = {}
    for (household, reading), values in zip(
        cases, calculate_outputs(entered, calculator), strict=True
    ):
        for key, reference in household.references.items():
            if abs(values[key] - reference) > _TOLERANCE and (household.id, key) not in found:
                found[household.id, key] = Exclusion(
                    scenario_id=household.id,
                    variable=key,
                    reason_code=reading.reason_code,
                    note=f"{reference:.2f} becomes {values[key]:.2f} {reading.how}.",
                )
    return list(found.values())
