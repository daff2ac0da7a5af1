"""The names and terms of US law and of the engine, kept as data in the TOML files here."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def vocabulary(topic: str) -> dict[str, Any]:
    return tomllib.loads((files(__name__) / f"{topic}.toml").read_text(encoding="utf-8"))


#: A prompt that makes one of these statements keeps cents, or shows the flags that others hide.
TO_THE_CENT = "Amounts are given to the cent."
NOTHING_HIDDEN = "Each person's role, and whether the household files and claims, is listed."
#: One that makes this statement need not warn, beside each disability, that SSI asks for more.
SSI_IS_LISTED = "A disability meets SSI's disability criteria only where that is listed too."
STATE_NAMES: dict[str, str] = vocabulary("places")["states"]
STATE_INPUTS: tuple[str, ...] = tuple(vocabulary("places")["inputs"]["state"])
COUNTY_INPUTS: tuple[str, ...] = tuple(vocabulary("places")["inputs"]["county"])
#: The five-digit code of the county where most of each state's people live.
POPULOUS_COUNTIES: dict[str, str] = vocabulary("places")["populous_counties"]
