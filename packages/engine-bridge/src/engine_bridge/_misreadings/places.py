"""Places that the engine does not find, or ignores.

It finds the state from `state_code`, `state_name` or `state_fips`, and the county from `county` or
a five-digit `county_fips`. It derives neither from the other, nor either from a ZIP code. Without
them it takes California, and the state's first county in the alphabet.
"""

import re
from collections.abc import Iterator

from engine_bridge._misreadings.case import Case, Input, Misreading, listed, shown
from engine_bridge._misreadings.understanding import NO_COUNTY, Understanding
from engine_bridge._vocabulary import (
    COUNTY_INPUTS,
    POPULOUS_COUNTIES,
    STATE_INPUTS,
    STATE_NAMES,
    vocabulary,
)

_PLACES = vocabulary("places")
_STATE_OF_FIPS = {int(code[:2]): state for state, code in POPULOUS_COUNTIES.items()}
_STATE_OF_NAME = {name.upper(): state for state, name in STATE_NAMES.items()}


def in_inputs(case: Case) -> Iterator[Misreading]:
    for each in case.inputs():
        if each.name in ("county_fips", "zip_code"):
            yield from _five_digits(each, _stated(case, each.owner))
        elif each.name == "state_code_str":
            yield from _postal_code(each, case.catalogue["state_code"].allowed_values)
        elif each.name == "state_fips" and set(each.dated.values()) - _STATE_OF_FIPS.keys():
            what = f"{each} is not the code of a state that the engine knows."
            yield each.refused("value", what, "Set state_code instead.")
    homes = case.units("household")
    if stateless := [home for home in homes if case.given(home, *STATE_INPUTS) is None]:
        yield Misreading(
            "state_code",
            f"No state is given for {case.year}, so the engine assumes "
            f"{case.catalogue['state_code'].default}.",
            f"Set state_code in households: {listed(stateless)}.",
        )


def _stated(case: Case, home: str) -> dict[str, str]:
    """The state that each of the household's inputs names."""
    given = {name: case.given(home, name) for name in STATE_INPUTS}
    return {name: _STATE_OF_FIPS.get(value, value) for name, value in given.items() if value}


def _five_digits(given: Input, states: dict[str, str]) -> Iterator[Misreading]:
    state = POPULOUS_COUNTIES.get(next(iter(states.values()), ""), "")[:2]

    def meant(text: str) -> str:
        if not (found := re.fullmatch(r"\s*([0-9]{1,5})(\.0|-[0-9]{4})?\s*", text)):
            return text
        if len(found[1]) > 3 or given.name == "zip_code":
            return found[1].zfill(5)
        return state + found[1].zfill(3) if state else text

    dated = {when: meant(str(value)) for when, value in given.dated.items()}
    if dated != given.dated:
        what = f"{given} is not five digits, so the engine does not find it."
        yield given.mended(what, dated, COUNTY_INPUTS)


def _postal_code(given: Input, codes: tuple[str, ...]) -> Iterator[Misreading]:
    capitals = {when: str(value).strip().upper() for when, value in given.dated.items()}
    dated = {when: _STATE_OF_NAME.get(text, text) for when, text in capitals.items()}
    what = f"{given} is not a postal code in capitals, so the engine does not find it."
    if not set(dated.values()) <= set(codes):
        yield given.refused("value", what, "Set state_code instead.")
    elif dated != given.dated:
        yield given.mended(what, dated, STATE_INPUTS)


def as_understood(case: Case, seen: Understanding, *, narrow: bool) -> Iterator[Misreading]:
    for home, state in seen.state.items():
        if others := [f"{n} says {s}" for n, s in _stated(case, home).items() if s != state]:
            what = f"The engine puts {shown(home)} in {state}, though {listed(others)}."
            yield Misreading("state_code", what, "Set state_code alone.", about=STATE_INPUTS)
        if state not in STATE_NAMES:
            what = f"{state} is not a state or DC, and most of the engine's rules do not cover it."
            yield Misreading("state_code", what)
        if (county := seen.county.get(home)) is None:
            continue
        if seen.found_county.get(home) == NO_COUNTY:
            yield from _assumed_county(case, home, state, county, narrow)
        else:
            yield from _given_county(case, home, state, county)


def _assumed_county(
    case: Case, home: str, state: str, county: str, narrow: bool
) -> Iterator[Misreading]:
    assumed = f"so it assumes {county}, the state's first in the alphabet."
    advice = "Set county_fips to the county's five digits."
    if code := case.given(home, "county_fips"):
        what = f"The engine does not find the county {shown(code)}, {assumed}"
        yield Misreading("county_fips", what, advice, about=COUNTY_INPUTS)
    elif case.given(home, "county_str", "in_nyc"):
        return
    elif finer := [name for name in _PLACES["inputs"]["finer"] if case.given(home, name)]:
        what = f"The engine does not find a county from {finer[0]}, {assumed}"
        yield Misreading(finer[0], what, advice, about=COUNTY_INPUTS)
    elif narrow and (other := POPULOUS_COUNTIES.get(state)):
        trial = case.trial(f"In county {other}", {home: {"county_fips": other}})
        what = f"The engine is given no county for {shown(home)}, {assumed}"
        yield Misreading("county", what, advice, trial=trial, about=COUNTY_INPUTS)


def _given_county(case: Case, home: str, state: str, county: str) -> Iterator[Misreading]:
    code = case.given(home, "county_fips")
    if not county.endswith(f"_{state}"):
        what = f"The engine puts {shown(home)} in {state}, though its county is {county}."
        yield Misreading("state_code", what, "Make them agree.", about=STATE_INPUTS + COUNTY_INPUTS)
    elif code and case.given(home, "county"):
        # Naming the county switches its formula off, so only a trial shows what the code says.
        trial = case.trial(f"By the code {shown(code)} alone", {})
        del trial.call.situation["households"][home]["county"]
        yield Misreading("county", "county overrides county_fips.", "Set one.", trial=trial)
    elif not code and (other := POPULOUS_COUNTIES.get(state)):
        yield Misreading(
            "county_fips",
            "Some rules read county_fips, which the engine does not derive from county.",
            "Set county_fips instead.",
            trial=case.trial(f"With county_fips {other}", {home: {"county_fips": other}}),
        )
    if (name := _PLACES["city_wages"].get(county, "")) in case.catalogue:
        members = case.units("household")[home]
        wages = {each: {name: case.given(each, "employment_income") or 0} for each in members}
        if all(case.given(each, name) is None for each in members):
            yield Misreading(
                name,
                f"In {county}, the engine takes the city's tax on wages from {name} alone.",
                "Set it for whoever owes that tax.",
                trial=case.trial("With all wages there", wages),
            )
