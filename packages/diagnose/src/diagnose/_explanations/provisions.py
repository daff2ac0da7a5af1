"""What a step concerns, and what kind of mistake a wrong figure for it is."""

import functools
import re

import attrs

from diagnose._explanations.data import PROVISIONS, STATES
from diagnose._explanations.marking import Kind
from diagnose._explanations.path import Path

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
    after: str = ""
    otherwise: str = ""
    words: str = ""
    component: bool = False
    fixed: bool = False


_ENTRIES = [Provision(**entry) for entry in PROVISIONS["provision"]]


def provision_of(variable: str, path: Path) -> Provision:
    return _provision(variable, path.label(variable), path.state.lower())


def in_any_state(words: str) -> str:
    """So that one slip in two states' returns is one cause."""
    return _ANY_STATE.sub("state", words)


@functools.cache
def _provision(variable: str, label: str, state: str) -> Provision:
    stem = variable.removeprefix(f"{state}_").replace("state_income_tax", "income_tax")
    entry = next((each for each in _ENTRIES if re.search(each.steps, stem)), Provision())
    own = "state " if stem != variable else ""
    name, otherwise = (
        each.format(state=own, level=own or "federal ") for each in (entry.name, entry.otherwise)
    )
    return attrs.evolve(entry, name=name or in_any_state(label), otherwise=otherwise)
