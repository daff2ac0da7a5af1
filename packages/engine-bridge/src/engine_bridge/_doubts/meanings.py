"""How near two variables are in meaning, by the engine's own names, labels and documentation."""

import re
from collections import defaultdict
from functools import cache

from engine_bridge._calls.variables import MOVED, WRITTEN_AS, VariableInfo
from engine_bridge._vocabulary import STATE_NAMES, vocabulary
from engine_bridge._vocabulary.terms import terms

_GENERIC = frozenset(
    terms(" ".join([*vocabulary("doubts")["words"]["generic"], *vocabulary("search")["vague"]]))
)
_AFFIXES = re.compile(r"^(spm|tax)_unit_|_before_lsr$|_str$|_if_eligible$")
# A renter is about rent.
_DOER = re.compile(r"(?<=[a-z]{3}[^h])er$")


def in_words(name: str) -> str:
    """Labels are not used, since the engine gives some variables the label of another."""
    first, *rest = _AFFIXES.sub("", name).split("_")
    return " ".join([first.upper() if first.upper() in STATE_NAMES and rest else first, *rest])


def spellings(name: str) -> set[str]:
    """The names under which one input can be stated."""
    base = name.removesuffix("_str")
    return {name, base, f"{base}_str", MOVED.get(name, name), WRITTEN_AS.get(name, name)}


@cache
def topic(text: str) -> frozenset[str]:
    """The words of a name or label that say what it is about."""
    return frozenset(_DOER.sub("", each) for each in terms(text) if each not in _GENERIC)


def is_named_after(variable: VariableInfo, fact: VariableInfo) -> bool:
    """Whether its name has all that the fact's is about, or its label has the fact's name."""
    about = topic(fact.name)
    return bool(about) and (about <= topic(variable.name) or in_words(fact.name) in variable.label)


def restates(variable: VariableInfo, fact: VariableInfo) -> bool:
    """Whether its name has every word of the fact's, or another word for the same thing."""
    own = set(terms(variable.name))
    return all(word in own or own & _synonyms()[word] for word in terms(in_words(fact.name)))


def admits_guessing(variable: VariableInfo, name: str) -> bool:
    """Whether its documentation calls the other variable a guess."""
    guess = vocabulary("doubts")["words"]["guess"]
    said = re.search(rf"(?:{guess})\w* ([^.,]*)", variable.description)
    return bool(said and topic(name) <= topic(said[1]))


def is_part_of(part: VariableInfo, whole: VariableInfo) -> bool:
    """Whether the documentation of either says that one amount is included in the other."""
    included = re.search(r"\bincluding ([^,.]*)", whole.description)
    listed = included and topic(part.name) and topic(part.name) <= topic(included[1])
    return bool(listed or re.search(rf"included\s+in\s+{whole.name}\b", part.description))


@cache
def _synonyms() -> dict[str, set[str]]:
    found = defaultdict(set)
    for everyday, engines in vocabulary("search")["glossary"].items():
        for one in map(terms, everyday.split(",")):
            if len(one) == len(other := terms(engines)) == 1:
                found[one[0]].add(other[0])
                found[other[0]].add(one[0])
    return found


def shown(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        # A year has no comma.
        digits = f"{value:,.4f}" if abs(value) >= 10_000 else f"{value:.4f}"
        return digits.rstrip("0").removesuffix(".")
    return str(value).replace("_", " ").title()
