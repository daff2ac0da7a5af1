"""What a step concerns, and what kind of mistake a wrong figure for it is."""

import functools
import re
import tomllib
from importlib import resources

import attrs

from diagnose._explanations.marking import Kind
from diagnose._explanations.path import Path
from diagnose._explanations.states import STATES

_ANY_STATE = re.compile(rf"\b(?:{'|'.join([*STATES.values(), *STATES])})\b(?: [Ss]tate\b)?")


@attrs.frozen(kw_only=True)
class Provision:
    """An entry of provisions.toml, which explains the fields."""

    steps: str = ""
    name: str = ""
    kind: Kind = "law_value"
    low: Kind = ""
    high: Kind = ""
    rounding: str = ""
    words: str = ""
    component: bool = False
    fixed: bool = False


def provision_of(variable: str, path: Path) -> Provision:
    return _provision(variable, path.label(variable), path.state.lower())


def in_any_state(words: str) -> str:
    """So that one slip in two states' returns is one cause."""
    return _ANY_STATE.sub("state", words)


@functools.cache
def _provision(variable: str, label: str, state: str) -> Provision:
    stem = variable.removeprefix(f"{state}_").replace("state_income_tax", "income_tax")
    entry = next((each for each in _entries() if re.search(each.steps, stem)), Provision())
    own = "state " * (stem != variable)
    name = entry.name.format(state=own, level=own or "federal ")
    return attrs.evolve(entry, name=name or in_any_state(label))


@functools.cache
def _entries() -> list[Provision]:
    text = resources.files(__package__).joinpath("provisions.toml").read_text("utf-8")
    return [Provision(**entry) for entry in tomllib.loads(text)["provision"]]
