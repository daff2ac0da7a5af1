"""Seeded situations that would change each other's results if they were batched naively."""

import random

YEAR = "2026"
STATES = {"TX": 48, "NY": 36, "CO": 8}


def _person(rng, age):
    facts = {"age": age}
    for name in ("employment_income", "taxable_interest_income", "self_employment_income"):
        if age >= 18 and rng.random() < 0.5:
            facts[name] = rng.randrange(500, 30_000)
    if rng.random() < 0.2:
        facts["is_disabled"] = True
    return facts


def ordinary(rng):
    ages = [rng.randrange(25, 80), *rng.sample([34, 68, 3, 9, 16], rng.randrange(4))]
    people = {f"p{number}": _person(rng, age) for number, age in enumerate(ages)}
    return {
        "people": people,
        "households": {"home": {"members": list(people), "state_code": rng.choice(list(STATES))}},
    }


def _on_person(name, value):
    return lambda situation, _rng: situation["people"]["p0"].update({name: value})


def _on_unit(group, name, value):
    def twist(situation, _rng):
        units = situation.setdefault(group, {"unit": {"members": list(situation["people"])}})
        next(iter(units.values()))[name] = value

    return twist


def _state_as(name):
    def twist(situation, _rng):
        home = situation["households"]["home"]
        state = home.pop("state_code")
        if name:
            home[name] = STATES[state] if name == "state_fips" else state

    return twist


def _each_their_own(group):
    def twist(situation, _rng):
        situation["people"]["lodger"] = {"age": 70, "social_security_retirement": 4_000}
        situation["households"]["home"]["members"].append("lodger")
        others = [name for name in situation["people"] if name != "lodger"]
        situation[group] = {"main": {"members": others}, "other": {"members": ["lodger"]}}

    return twist


TWISTS = {
    "nothing": lambda _situation, _rng: None,
    "a formula overridden": _on_unit("tax_units", "adjusted_gross_income", 21_000),
    "a total overridden": _on_person("social_security", 14_000),
    "a computed flag": _on_person("is_tax_unit_head", True),
    "an enum with a formula": _on_unit("tax_units", "filing_status", "SEPARATE"),
    "an earlier year": _on_person("taxable_interest_income", {"2024": 9_000}),
    "two years": _on_person("employment_income", {"2025": 18_000, YEAR: 26_000}),
    "moved income in an earlier year": _on_person("self_employment_income", {"2025": 15_000}),
    "one month": _on_unit("spm_units", "snap", {f"{YEAR}-03": 77}),
    "the target of a move": _on_person("employment_income_before_lsr", 12_345),
    "moved gains": _on_person("long_term_capital_gains", 70_000),
    "a benefit that some releases move": _on_person("social_security_retirement", 16_000),
    "a default that is not zero": _on_person("weekly_hours_worked_before_lsr", 12),
    "a flag that is true by default": _on_unit("tax_units", "takes_up_eitc", False),
    "an identifier": _on_person("person_id", 7),
    "the state by its name": _state_as("state_name"),
    "the state as text": _state_as("state_code_str"),
    "the state by its number": _state_as("state_fips"),
    "no state": _state_as(None),
    "two tax units": _each_their_own("tax_units"),
    "two SPM units": _each_their_own("spm_units"),
    "two marital units": _each_their_own("marital_units"),
}


def mixed(seed, *, each):
    """`each` situations for every twist, as (twist, situation), shuffled."""
    rng = random.Random(seed)
    situations = []
    for name, twist in TWISTS.items():
        for _ in range(each):
            situations.append((name, ordinary(rng)))
            twist(situations[-1][1], rng)
    rng.shuffle(situations)
    return situations
