"""Which steps of an output's path a name may mean.

A return and a SNAP budget each have a standard deduction, and a state's return has a second. So a
name is looked up in a scope: the one that the writer gives it, or else the output's own.
"""

import functools
import re
from collections.abc import Iterable, Iterator

import attrs

from diagnose._explanations.data import STATES, TERMS, WORDS
from diagnose._explanations.path import Path, is_money
from diagnose._explanations.tokens import Text, words_of

FEDERAL, STATE = "federal", "state"
Words = tuple[str, ...]

_PROGRAMS: dict[str, str] = TERMS["programs"]
_FILING_VARIANT = re.compile(r"_(joint|indiv|indv)$")
# How far before a name its scope may stand, as in "Ohio 2026 taxable income".
_SCOPE_REACH = 3


@attrs.frozen(eq=False)
class Term:
    """An entry of terms.toml, which explains the fields."""

    label: str
    stems: Iterable[str] = ()
    names: Iterable[str] = ()
    loose: Iterable[str] = ()
    line: bool = False
    adds_up: bool = False


_USUAL = tuple(Term(**term) for term in TERMS["terms"])


@attrs.frozen
class Name:
    """A name in a text, from place `first` to `last`. `steps` are those that it may mean, the
    likeliest first."""

    first: int
    last: int
    steps: tuple[str, ...]
    loose: bool = False
    adds_up: bool = False
    #: The line that it names, if the law has none such.
    invented: str = ""


class Vocabulary:
    """The names of the steps on one path. `home` is the scope of its output."""

    def __init__(self, path: Path) -> None:
        self.path, self._prefix = path, f"{path.state.lower()}_"
        result = path.result.variable
        program = next((p for p in _PROGRAMS if re.search(f"(^|_){p}s?(_|$)", result)), None)
        self.home = program or (STATE if result.startswith(("state_", self._prefix)) else FEDERAL)
        self._scopes = {FEDERAL: FEDERAL, "irs": FEDERAL, STATE: STATE}
        self._scopes |= {words: program for program, words in _PROGRAMS.items()}
        self._scopes[words_of(STATES.get(path.state, STATE))[-1]] = STATE
        self._stems: dict[tuple[str, str], list[str]] = {}
        self._terms: dict[Words, list[tuple[Term, bool]]] = {}
        for step in path.steps.values():
            if step.source == "computed" and is_money(step) and step is not path.result:
                self._stems.setdefault(self.split(step.variable), []).append(step.variable)
        for term in (*_USUAL, *self._labels()):
            names = {term.label: False} | dict.fromkeys(term.names, False)
            for name, loose in (names | dict.fromkeys(term.loose, True)).items():
                self._terms.setdefault(words_of(name), []).append((term, loose))
        self._terms |= {words_of(name): [] for name in TERMS["other_things"]}
        self._openings = {words[:size] for words in self._terms for size in range(len(words) + 1)}

    @functools.cached_property
    def given(self) -> frozenset[int]:
        """The amounts that the household lists, in whole dollars."""
        steps = (s for s in self.path.steps.values() if s.source == "given" and is_money(s))
        return frozenset(round(abs(value)) for step in steps for value in step.values.values())

    def names_in(self, text: Text) -> list[Name]:
        """Each name, read as far as it goes."""
        found: list[Name] = []
        for first in range(len(text.tokens)):
            if found and first <= found[-1].last:
                continue
            words, longest = Words(), Words()
            while (words := (*words, text[first + len(words)].text)) in self._openings:
                longest = words if words in self._terms else longest
            if longest:
                found.append(self._name(longest, first, self._scope_before(first, text)))
        return found

    def steps_of(self, scope: str, stems: Iterable[str]) -> tuple[str, ...]:
        """The steps with these stems. Of a state's joint and separate columns, the one in use."""
        found = []
        for stem in stems:
            variants = self._stems.get((scope, stem), [])
            if len(variants) > 1:
                variants = [v for v in variants if v in self.path.bearing and self.path.value(v)]
            if len(variants) == 1:
                found += variants
        return tuple(sorted(found, key=lambda variable: variable not in self.path.bearing))

    def steps_called(self, label: str) -> tuple[str, ...]:
        """The steps of the output's own scope that have this usual name."""
        return self.steps_of(self.home, next(term.stems for term in _USUAL if term.label == label))

    def split(self, variable: str) -> tuple[str, str]:
        """A variable's scope and stem."""
        scope, stem = FEDERAL, _FILING_VARIANT.sub("", variable)
        if stem.startswith(self._prefix):
            scope, stem = STATE, stem.removeprefix(self._prefix)
        elif stem[:2].upper() in STATES and stem[2:3] == "_":
            return "another state", stem
        program = next((p for p in _PROGRAMS if stem.startswith(f"{p}_")), None)
        return (program, stem.removeprefix(f"{program}_")) if program else (scope, stem)

    def _scope_before(self, first: int, text: Text) -> str | None:
        for token in reversed(text.tokens[max(first - _SCOPE_REACH, 0) : first]):
            if token.text in self._scopes:
                return self._scopes[token.text]
            if token.kind == "sign" or token.text in WORDS["qualifiers"]:
                break
        return None

    def _name(self, words: Words, first: int, said: str | None) -> Name:
        # A state's explanation may run through the federal return. A state's SNAP is just SNAP.
        scopes = {FEDERAL: [FEDERAL], STATE: [STATE, FEDERAL]}.get(self.home, [self.home, FEDERAL])
        if said and (self.home in (FEDERAL, STATE) or said not in (FEDERAL, STATE)):
            scopes = [said]
        last, terms = first + len(words) - 1, self._terms[words]
        if said == STATE and (STATE, *words) in self._terms:
            terms, scopes = self._terms[(STATE, *words)], [FEDERAL]
        found = {
            step: loose
            for scope in scopes
            for term, loose in terms
            for step in self.steps_of(FEDERAL if STATE in term.label else scope, term.stems)
        }
        lines = [term.label for term, _ in terms if term.line and scopes[0] == self.home == STATE]
        stems = [stem for scope, stem in self._stems if scope == STATE]
        if lines and not any(lines[0].split()[0].rstrip("s") in stem for stem in stems):
            return Name(first, last, (), invented=f"state {lines[0]}")
        loose, adds_up = next(iter(found.values()), False), any(t.adds_up for t, _ in terms)
        return Name(first, last, tuple(found), loose, adds_up)

    def _labels(self) -> Iterator[Term]:
        """A step with no usual name goes by its label, or by its variable."""
        usual = {stem for term in _USUAL for stem in term.stems}
        titles = {*self._scopes, *words_of(STATES.get(self.path.state, "")), self._prefix[:-1]}
        for (_, stem), variables in self._stems.items():
            labels = (words_of(self.path.steps[variables[-1]].label), words_of(stem))
            own = ([word for word in words if word not in titles] for words in labels)
            names = [" ".join(words) for words in own if words[1:] and WORDS["lines"] & {*words}]
            is_result = stem.endswith("tax") and self.path.equals_result(variables[-1])
            if names and stem not in usual and not is_result:
                yield Term(names[0], stems=[stem], names=names)
