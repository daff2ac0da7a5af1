"""A household of a board: its true situation, its questions and their answers."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import attrs

from engine_bridge._board.outputs import Output
from engine_bridge._board.scenarios import HEAD, SPOUSE, WAGES, Inputs, Person, Scenario, Value
from engine_bridge._calls.change_of_law import ChangeOfLaw
from engine_bridge._calls.variables import Situation
from engine_bridge._vocabulary import NOTHING_HIDDEN

#: A ruling's decision, which is empty while it is undecided.
Decision = Literal["", "keep", "exclude", "replace", "either"]

HOURS, USUAL_HOURS = "hours_worked_last_week", "weekly_hours_worked_before_lsr"

_PERSON_TAKE_UP = ("takes_up_medicaid_if_eligible", "takes_up_ssi_if_eligible")
_TAX_UNIT_TAKE_UP = (
    "takes_up_aca_if_eligible",
    "takes_up_dc_ptc",
    "takes_up_eitc",
    "would_file_if_eligible_for_refundable_credit",
    "would_file_taxes_voluntarily",
)
_SPM_UNIT_TAKE_UP = ("takes_up_snap_if_eligible",)
#: The inputs that a true situation has although no scenario states them.
IMPLIED = frozenset({*_PERSON_TAKE_UP, *_TAX_UNIT_TAKE_UP, *_SPM_UNIT_TAKE_UP, USUAL_HOURS})

#: Each name's new name, or None where it is dropped.
Renames = Mapping[str, str | None]


@attrs.frozen(kw_only=True)
class Ruled:
    """A reference that a ruling moves, from `stated` to `value`, the engine's under `what_if`.

    A ruling that only lists references gives no value. `scored` is whether the reference was
    scored before any ruling.
    """

    scenario_id: str
    variable: str
    ruling: str
    decision: Decision
    reason: str
    decided_on: str
    binary: bool
    scored: bool
    stated: float
    value: float | None
    what_if: dict[str, Any] = attrs.field(hash=False, repr=False)

    @property
    def excludes(self) -> bool:
        """Whether the ruling takes the reference out of the score."""
        return self.decision == "exclude" and self.scored


@attrs.frozen(kw_only=True)
class Household:
    """One household of a board.

    `situation` is its true situation in the engine's format, with every group present and every
    input as `{year: value}`: copy it before changing it. `outputs` are all that it is asked.
    Those in `excluded`, which gives the reason, are never scored. `hidden_inputs` are the
    variables of the situation that a prompt does not show. `law` is the board's change of law,
    and `old_references` has the old law's value of each output that it moved. `ruled` has the
    outputs that a ruling has settled.
    """

    id: str
    state: str
    year: int
    situation: Situation = attrs.field(hash=False, repr=False)
    outputs: tuple[Output, ...] = attrs.field(repr=False)
    references: Mapping[str, float] = attrs.field(hash=False, repr=False)
    excluded: Mapping[str, str] = attrs.field(hash=False, repr=False)
    hidden_inputs: frozenset[str] = attrs.field(repr=False)
    #: Sentences that its prompt adds to the usual assumptions.
    statements: tuple[str, ...] = attrs.field(default=(), repr=False)
    #: The text of its prompt, if the board has its own.
    own_prompt: str | None = attrs.field(default=None, repr=False, eq=False)
    law: ChangeOfLaw | None = attrs.field(default=None, repr=False)
    old_references: Mapping[str, float] = attrs.field(factory=dict, hash=False, repr=False)
    ruled: Mapping[str, Ruled] = attrs.field(factory=dict, hash=False, repr=False)

    @property
    def accepted(self) -> dict[str, float]:
        """A second value that is right too, for each output where a ruling accepts either."""
        either = (each for each in self.ruled.values() if each.decision == "either")
        return {each.variable: each.value for each in either if each.value is not None}

    def reading_of(self, key: str) -> dict[str, Any]:
        """The what-if under which the engine gives this reference: none, unless it was replaced."""
        ruled = self.ruled.get(key)
        return ruled.what_if if ruled and ruled.decision == "replace" else {}


def by_household(ruled: Iterable[Ruled]) -> dict[str, dict[str, Ruled]]:
    found: dict[str, dict[str, Ruled]] = {}
    for each in ruled:
        found.setdefault(each.scenario_id, {})[each.variable] = each
    return found


def build_household(
    scenario_id: str,
    scenario: Scenario,
    outputs: Sequence[Output],
    implied: Renames | None = None,
    **scoring: Any,
) -> Household:
    """A scenario as a household. `scoring` has the fields that a scenario does not decide."""
    situation = true_situation(scenario, implied)
    names = {name for units in situation.values() for unit in units.values() for name in unit}
    hidden = () if NOTHING_HIDDEN in scenario.statements else filter(is_hidden, names)
    return Household(
        id=scenario_id,
        state=scenario.state,
        year=scenario.year,
        situation=situation,
        outputs=tuple(outputs),
        hidden_inputs=frozenset(hidden),
        statements=scenario.statements,
        **scoring,
    )


def is_hidden(variable: str) -> bool:
    """Whether prompts leave this input out: roles, filing status, filing and take-up flags."""
    return variable in (HEAD, SPOUSE, "filing_status") or variable.startswith(
        ("takes_up_", "would_file_")
    )


def true_situation(scenario: Scenario, implied: Renames | None = None) -> Situation:
    """A scenario in the engine's format. `implied` is what upgrades have made of `IMPLIED`."""

    def dated(inputs: Inputs, unless_given: Mapping[str, Value]) -> dict[str, Any]:
        now = {(implied or {}).get(name, name): value for name, value in unless_given.items()}
        values = {**{name: value for name, value in now.items() if name}, **inputs}
        return {name: {str(scenario.year): values[name]} for name in sorted(values)}

    def person(each: Person) -> dict[str, Any]:
        hours = {USUAL_HOURS: each.inputs[HOURS]} if HOURS in each.inputs else {}
        facts = {**each.inputs, "age": each.age, WAGES: each.employment_income}
        return dated(facts, dict.fromkeys(_PERSON_TAKE_UP, True) | hours)

    def unit(inputs: Inputs, true_unless_given: tuple[str, ...] = ()) -> dict[str, Any]:
        return {
            "members": list(scenario.names),
            **dated(inputs, dict.fromkeys(true_unless_given, True)),
        }

    return {
        "people": {each.name: person(each) for each in scenario.people},
        "tax_units": {"tax_unit": unit(scenario.tax_unit_inputs, _TAX_UNIT_TAKE_UP)},
        "spm_units": {"spm_unit": unit(scenario.spm_unit_inputs, _SPM_UNIT_TAKE_UP)},
        "families": {"family": unit({})},
        "marital_units": {
            f"marital_unit_{number}": {"members": members}
            for number, members in enumerate(_marital_units(scenario.people), 1)
        },
        "households": {
            "household": unit({**scenario.household_inputs, "state_code": scenario.state})
        },
    }


def _marital_units(people: tuple[Person, ...]) -> list[list[str]]:
    couple = [each.name for each in people if each.inputs.get(HEAD) or each.inputs.get(SPOUSE)]
    alone = [[each.name] for each in people if each.name not in couple]
    return [couple, *alone] if couple else alone
