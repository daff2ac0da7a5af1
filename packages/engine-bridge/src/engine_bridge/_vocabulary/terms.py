"""From names and plain language to the terms that the variable search compares."""

import re

from engine_bridge._vocabulary import vocabulary

_WORD = re.compile(r"[a-z0-9]+")
_FILLERS = frozenset(vocabulary("search")["fillers"])
_ENDINGS = re.compile(
    r"(?<=[a-z]{3})((?<=b)(?:ility|ilities|led|le)|ments?|ations?|ness|ancy|ants?|ings?|ies|ed|es"
    r"|(?<!s)s|e|y)$"
)


def all_words(text: str) -> list[str]:
    """The words of a name or sentence. `401(k)` and `tax unit` are one each; `child1` is child."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", text).lower()
    joined = re.sub(r"(?<=\d)\((\w)\)", r"\1", spaced)
    joined = re.sub(r"(?<![a-z])(tax|spm)[ _]unit", r"\1unit", joined)
    return _WORD.findall(re.sub(r"(?<=[a-z]{4})\d+", "", joined))


def words(text: str) -> list[str]:
    return [word for word in all_words(text) if word not in _FILLERS]


def stem(word: str) -> str:
    """One form for `disabled` and `disability`, `tax` and `taxes`."""
    return _ENDINGS.sub("", word)


def terms(text: str) -> list[str]:
    return [stem(word) for word in words(text)]


def initials(run: list[str]) -> str:
    return "".join(word[0] for word in run)
