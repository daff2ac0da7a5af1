"""Who is who and where they live, as the engine has it."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from engine_bridge._calls.call import NormalCall
from engine_bridge._misreadings.case import Case

ROLES = {
    "head": "is_tax_unit_head",
    "spouse": "is_tax_unit_spouse",
    "dependent": "is_tax_unit_dependent",
}
NO_COUNTY = "UNKNOWN"


@attrs.frozen
class Understanding:
    """What the engine makes of a call, by person or unit. A part is empty where it failed."""

    roles: Mapping[str, tuple[str, ...]]
    filing_status: Mapping[str, str]
    state: Mapping[str, str]
    county: Mapping[str, str]
    #: The county that the call itself leads to, or `NO_COUNTY`.
    found_county: Mapping[str, str]

    def with_role(self, role: str, people: Sequence[str]) -> list[str]:
        return [name for name in people if role in self.roles[name]]

    def to_json(self) -> dict[str, Any]:
        return {
            "roles": {name: " and ".join(own) or "none" for name, own in self.roles.items()},
            "filing_status": dict(self.filing_status),
            "state": dict(self.state),
            "county": {
                home: f"{county} (assumed)" if self._is_assumed(home) else county
                for home, county in self.county.items()
            },
        }

    def _is_assumed(self, home: str) -> bool:
        return self.found_county.get(home) == NO_COUNTY and self.county[home] != NO_COUNTY


def questions(case: Case) -> list[NormalCall]:
    """The calls whose results `understand` reads."""
    variables = (*ROLES.values(), "filing_status", "state_code", "county")
    calls = [attrs.evolve(case.call, variables=variables, period=case.year)]
    if any(case.given(home, "county_fips") for home in case.units("household")):
        # The fallback for a code that is not found is a real county, so it has to be taken away.
        fallback = {"first_county_in_state": NO_COUNTY}
        without = case.trial("", dict.fromkeys(case.units("household"), fallback)).call
        calls.append(attrs.evolve(without, variables=("county",), period=case.year))
    return calls


def understand(case: Case, results: Sequence[Mapping[str, Any]]) -> Understanding:
    flags = {role: values_of(results[0], name) for role, name in ROLES.items()}
    people = case.people if all(flags.values()) else []
    named = {home: case.given(home, "county") or NO_COUNTY for home in case.units("household")}
    return Understanding(
        roles={name: tuple(role for role in ROLES if flags[role][name]) for name in people},
        filing_status=values_of(results[0], "filing_status"),
        state=values_of(results[0], "state_code"),
        county=values_of(results[0], "county"),
        found_county=values_of(results[1], "county") if results[1:] else named,
    )


def values_of(result: Mapping[str, Any], variable: str) -> dict[str, Any]:
    """A variable's values in a tool result, or none if it failed."""
    return dict(result.get("results", {}).get(variable, {}).get("values", {}))
