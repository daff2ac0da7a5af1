"""The names and terms of US law and of the engine, kept as data in the TOML files here."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def vocabulary(topic: str) -> dict[str, Any]:
    return tomllib.loads((files(__name__) / f"{topic}.toml").read_text(encoding="utf-8"))


STATE_NAMES: dict[str, str] = vocabulary("places")["states"]
STATE_INPUTS: tuple[str, ...] = tuple(vocabulary("places")["inputs"]["state"])
