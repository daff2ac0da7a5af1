"""Makes new households fair: each prompt says what an audit of it would ask."""

from collections.abc import Mapping, Sequence

import attrs

from engine_bridge._board.households import Household
from engine_bridge._board.scenarios import Scenario
from engine_bridge._board.synthetic.contents import Exclusion
from engine_bridge._calculator import Calculator
from engine_bridge._doubts.finding import Doubt
from engine_bridge._vocabulary import SSI_IS_LISTED


def settle(
    scenarios: Mapping[str, Scenario], households: Sequence[Household], calculator: Calculator
) -> tuple[dict[str, Scenario], list[Exclusion]]:
    """The scenarios with a statement for each likely doubt, and the outputs that none can settle:
    those that move when a household is entered as its prompt shows it."""
    said = {
        name: dict.fromkeys(with_ssi_stated(each).statements) for name, each in scenarios.items()
    }
    excluded: dict[tuple[str, str], Exclusion] = {}
    for doubt in sorted(calculator.doubts(households), key=lambda each: each.scenario_id):
        if "what_if" in doubt.witness:
            said[doubt.scenario_id][doubt.settles] = None
        else:
            excluded.setdefault((doubt.scenario_id, doubt.variable), _exclusion(doubt))
    settled = {
        name: attrs.evolve(each, statements=tuple(said[name])) for name, each in scenarios.items()
    }
    return settled, list(excluded.values())


def with_ssi_stated(scenario: Scenario) -> Scenario:
    """The usual label of a disability would seem to contradict that it meets SSI's criteria."""
    flags = ("is_disabled", "meets_ssi_disability_criteria")
    if not any(all(map(person.inputs.get, flags)) for person in scenario.people):
        return scenario
    return attrs.evolve(scenario, statements=(*scenario.statements, SSI_IS_LISTED))


def _exclusion(doubt: Doubt) -> Exclusion:
    cause = "rounding" if doubt.kind == "rounding" else "unlisted_input"
    return Exclusion(
        scenario_id=doubt.scenario_id,
        variable=doubt.variable,
        reason_code=f"reference_depends_on_{cause}",
        note=f"{doubt.text} {doubt.reference:.2f} becomes {doubt.alternative_value:.2f} when the "
        "household is entered as the prompt shows it.",
    )
