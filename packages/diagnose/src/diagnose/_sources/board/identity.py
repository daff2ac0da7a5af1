"""A board's identity, made as `engine_bridge` makes it.

Stored runs hold that hash, so its recipe never changes, and both packages must follow it.
"""

import hashlib
import json
import re
from collections.abc import Mapping
from typing import Any

Json = Mapping[str, Any]

_READ_AS = {"partnership_se_income": "partnership_self_employment_net_earnings"}
_PASSED_OVER = ("first_home_mortgage_interest", "second_home_mortgage_interest")
_TAKEN_UP = {
    "person": ("takes_up_medicaid_if_eligible", "takes_up_ssi_if_eligible"),
    "tax_unit": (
        "takes_up_aca_if_eligible",
        "takes_up_dc_ptc",
        "takes_up_eitc",
        "would_file_if_eligible_for_refundable_credit",
        "would_file_taxes_voluntarily",
    ),
    "spm_unit": ("takes_up_snap_if_eligible",),
}
_HOURS, _USUAL_HOURS = "hours_worked_last_week", "weekly_hours_worked_before_lsr"
_COUPLE = ("is_tax_unit_head", "is_tax_unit_spouse")


def digest(content: object) -> str:
    def number(text: str) -> float:
        return float(text) + 0.0

    plain = json.loads(json.dumps(content), parse_int=number, parse_float=number)
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()


def people_of(scenario: Json) -> list[Json]:
    return [*scenario["adults"], *(scenario.get("children") or ())]


def situation_of(scenario: Json, country: str, implied: Mapping[str, str | None]) -> dict[str, Any]:
    """The engine's situation. `implied` is what upgrades made of inputs that no scenario states."""
    people = people_of(scenario)
    names = [person["name"] for person in people]
    if country != "us":
        return {"people": names, **scenario}
    year = str(int(scenario["year"]))

    def dated(entity: str, given: Json | None, **more: object) -> dict[str, Any]:
        inputs = {_READ_AS.get(k, k): v for k, v in (given or {}).items() if k not in _PASSED_OVER}
        unstated = dict.fromkeys(_TAKEN_UP.get(entity, ()), True)
        if entity == "person" and _HOURS in inputs:
            unstated[_USUAL_HOURS] = inputs[_HOURS]
        values = {implied.get(k, k): v for k, v in unstated.items()} | inputs | more
        return {name: {year: value} for name, value in values.items() if name}

    def unit(entity: str, **more: object) -> dict[str, Any]:
        return {
            entity: {"members": names, **dated(entity, scenario.get(f"{entity}_inputs"), **more)}
        }

    couple = [p["name"] for p in people if any(map((p.get("inputs") or {}).get, _COUPLE))]
    marital = filter(None, [couple, *([name] for name in names if name not in couple)])
    return {
        "people": {
            p["name"]: dated(
                "person", p.get("inputs"), age=p["age"], employment_income=p["employment_income"]
            )
            for p in people
        },
        "tax_units": unit("tax_unit"),
        "spm_units": unit("spm_unit"),
        "families": {"family": {"members": names}},
        "marital_units": {f"marital_unit_{n}": {"members": m} for n, m in enumerate(marital, 1)},
        "households": unit("household", state_code=scenario["state"].strip().upper()),
    }


def conventions_of(stored: Json) -> dict[str, Any]:
    def plain(value: object) -> object:
        return word if (word := str(value).strip().lower()) in ("inf", "-inf") else value

    return {name: {k: plain(v) for k, v in spans.items()} for name, spans in stored.items()}


def engine_version_of(meta: Json, country: str) -> str | None:
    upgrades = [
        each for each in meta.get("revisions") or () if each.get("kind") == "engine_upgrade"
    ]
    bundle = (meta.get("policyengine_bundles") or {}).get(country) or {}
    given = upgrades[-1]["engine_version"] if upgrades else bundle.get("model_version")
    return given and re.sub(r"(?i)^(policyengine[-_]\w\w[\s=]+)?v?", "", given.strip())
