"""Which step of an output's path a name means.

A return and a SNAP budget each have a standard deduction, and a state's return has a second. So a
name is looked up in a scope: the one that the writer names, or else the output's own.
"""

import functools
import re
from collections.abc import Iterator
from typing import Literal

import attrs

from diagnose._explanations.path import Path, is_money
from diagnose._protocols import Step
from diagnose._working.reading.phrasing import word_set
from diagnose._working.reading.terms import (
    BARE_TAX,
    OTHER_THINGS,
    PROGRAMS,
    STATES,
    TAX_BEFORE_CREDITS,
    TERMS,
    Term,
)
from diagnose._working.reading.tokens import words_of

FEDERAL, STATE = "federal", "state"
Words = tuple[str, ...]
Trust = Literal["plain", "loose", "bare", "if_reduced"]

_FILING_VARIANT = re.compile(r"_(joint|indiv|indv)$")
# Without one of these, a label is mostly an input under another name, such as "dividend income".
_LINE_WORDS = word_set(
    "ctc eitc credit credits deduction deductions exemption exemptions subtraction subtractions "
    "additions exclusion allowance allotment rebate tax contribution disregard"
)
_STATE_NAME = re.compile("|".join(STATES.values()))
_words = functools.cache(words_of)


@attrs.frozen
class Meaning:
    """`variables` are the steps that a name may stand for, the likeliest first."""

    variables: tuple[str, ...]
    trust: Trust = "plain"


def _names(listed: str) -> list[Words]:
    return [_words(name) for name in listed.split(",") if name]


@functools.cache
def _usual_names(term: Term) -> dict[Words, Trust]:
    found: dict[Words, Trust] = {_words(term.label): "plain"}
    kinds: tuple[tuple[str, Trust], ...] = (
        (term.names, "plain"),
        (term.loose, "loose"),
        (term.bare, "bare"),
        (BARE_TAX if term is TAX_BEFORE_CREDITS else "", "if_reduced"),
    )
    for listed, trust in kinds:
        found |= dict.fromkeys(_names(listed), trust)
    if term.label == "deductions":
        del found[_words(term.label)]
    return found


def in_any_state(words: str) -> str:
    """So that one slip in two states' returns is one cause."""
    return _STATE_NAME.sub("state", words).replace("federal ", "")


class Vocabulary:
    """`person` is the one whom the output is about, if it is about one."""

    def __init__(self, path: Path, state: str, person: str | None = None) -> None:
        self.path, self.state, self.person = path, state, person
        self.scope_words: dict[Words, str] = {
            ("federal",): FEDERAL,
            ("irs",): FEDERAL,
            ("state",): STATE,
            _words(STATES.get(state, "state")): STATE,
            **{_words(words): program for program, words in PROGRAMS.items()},
        }
        self.home = self._home()
        self._labels: dict[str, str] = {}
        self._stems: dict[tuple[str, str], list[str]] = {}
        self._meanings: dict[Words, dict[str, Meaning]] = {}
        lines = [s for s in path.steps.values() if s.source == "computed" and is_money(s)]
        lines = [step for step in lines if step is not path.result]
        for step in lines:
            self._stems.setdefault(self._split(step.variable), []).append(step.variable)
        for term in TERMS:
            self._add_term(term)
        self._add_labels(lines)
        for words in _names(OTHER_THINGS):
            self._meanings[words] = {}
        self.longest = max(map(len, self._meanings))

    def __contains__(self, words: Words) -> bool:
        return words in self._meanings

    def meaning(self, words: Words, scope: str) -> Meaning | None:
        return self._meanings.get(words, {}).get(scope)

    def steps_of(self, scope: str, stems: str) -> tuple[str, ...]:
        """The steps with these stems. Of a state's joint and separate columns, the one in use."""
        found = []
        for stem in stems.split():
            variants = self._stems.get((scope, stem), [])
            if len(variants) > 1:
                variants = [v for v in variants if v in self.path.bearing and self.path.value(v)]
            if len(variants) == 1:
                found += variants
        return tuple(sorted(found, key=lambda variable: variable not in self.path.bearing))

    def is_usual(self, variable: str) -> bool:
        return variable in self._labels

    def label(self, variable: str) -> str:
        """A step's name as a tax preparer would say it, fit for the middle of a sentence."""
        if variable in self._labels:
            return self._labels[variable]
        label = self.path.steps[variable].label
        first, _, rest = label.partition(" ")
        is_a_name = not first[1:].islower() or rest[:1].isupper() or _STATE_NAME.match(label)
        return label if is_a_name else label[0].lower() + label[1:]

    def _home(self) -> str:
        result = self.path.result.variable
        program = next((p for p in PROGRAMS if re.search(f"(^|_){p}s?(_|$)", result)), None)
        return program or (STATE if result.startswith(("state_", self._prefix)) else FEDERAL)

    @property
    def _prefix(self) -> str:
        return f"{self.state.lower()}_"

    def _split(self, variable: str) -> tuple[str, str]:
        scope, stem = FEDERAL, _FILING_VARIANT.sub("", variable)
        if stem.startswith(self._prefix):
            scope, stem = STATE, stem.removeprefix(self._prefix)
        elif stem[:2].upper() in STATES and stem[2:3] == "_":
            return "another state", stem
        program = next((p for p in PROGRAMS if stem.startswith(f"{p}_")), None)
        return (program, stem.removeprefix(f"{program}_")) if program else (scope, stem)

    def _add_term(self, term: Term) -> None:
        names = _usual_names(term)
        for words in names:
            self._meanings.setdefault(words, {})
        for scope in (FEDERAL, STATE, *PROGRAMS):
            variables = self.steps_of(scope, term.stems)
            for variable in variables:
                self._labels[variable] = f"{self._title(scope)} {term.label}".strip()
            for words, trust in names.items() if variables else ():
                self._meanings[words].setdefault(scope, Meaning(variables, trust))

    def _title(self, scope: str) -> str:
        if scope == FEDERAL:
            return FEDERAL if self.home == STATE else ""
        if scope == STATE:
            return STATES[self.state]
        return {"medicaid": "", "school_meal": ""}.get(scope, scope.upper())

    def _add_labels(self, lines: list[Step]) -> None:
        found: dict[tuple[Words, str], list[str]] = {}
        for step in lines:
            scope, stem = self._split(step.variable)
            for words in dict.fromkeys(self._own_names(step.label, stem, scope)):
                found.setdefault((words, scope), []).append(step.variable)
        for (words, scope), variables in found.items():
            # Steps that share a label are one amount at several stages, or else cannot be told.
            same = len({round(self.path.value(variable)) for variable in variables}) == 1
            meanings = self._meanings.setdefault(words, {})
            restated = words[-1] == "tax" and self.path.equals_result(variables[-1])
            if same and not restated and scope not in meanings:
                meanings[scope] = Meaning((variables[-1],))

    def _own_names(self, label: str, stem: str, scope: str) -> Iterator[Words]:
        titles = [words for words, its in self.scope_words.items() if its == scope]
        titles.append((self.state.lower(),))
        for words in (_words(label), _words(stem)):
            for title in titles:
                if words[: len(title)] == title:
                    words = words[len(title) :]
            if len(words) > 1 and _LINE_WORDS.intersection(words):
                yield words
