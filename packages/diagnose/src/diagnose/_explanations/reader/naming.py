"""Which step a figure is. This is all that the words round a number are asked."""

import functools
import math
from collections.abc import Iterable

import attrs

from diagnose._explanations.data import COUNTS, OPERATORS, WORDS
from diagnose._explanations.path import MONTHS
from diagnose._explanations.reader.chain import Arithmetic, Link
from diagnose._explanations.reader.vocabulary import Name, Vocabulary
from diagnose._explanations.readings import Claim
from diagnose._explanations.tokens import Token

# Models' real errors are seldom this many times off, and misread names mostly are.
_PLAUSIBLE = 3.0
# The most words between a number and a name that follows it, as in "$27,100 joint 2026 deduction".
_AFTER = 3
_MOST_SIDES = 5
# Unless an amount is a multiple of this, it is the same thing wherever it stands.
_COMMON = 500
_ENDS_PHRASE = frozenset(".;,:=(<>") | WORDS["openers"] | OPERATORS.keys()
_ENDS_NAME = _ENDS_PHRASE | WORDS["links"] | WORDS["qualifiers"] | WORDS["stages"] | {"or", "as"}
_PERIODS = WORDS["monthly"] | WORDS["yearly"]
_JOINS = WORDS["links"] | WORDS["hedges"] | {"("}


@attrs.frozen(eq=False)
class Named:
    """A number with the step that it is. `value` and `engine` are for a year, the second on the
    true household. `places` are those of the number and its name."""

    link: Link
    claim: Claim
    value: float
    engine: float
    leeway: float
    loose: bool
    adds_up: bool
    places: tuple[int, ...]

    @property
    def step(self) -> str:
        return self.claim.step

    @property
    def error(self) -> float:
        return self.value - self.engine

    @property
    def agrees(self) -> bool:
        return abs(self.error) <= self.leeway


class Naming:
    """The names of an explanation's numbers. `person` is the one whom the output is about."""

    def __init__(self, arithmetic: Arithmetic, vocabulary: Vocabulary, person: str | None) -> None:
        self.arithmetic, self.text, self.vocabulary = arithmetic, arithmetic.text, vocabulary
        self.path, self.person = vocabulary.path, person
        self.names = vocabulary.names_in(self.text)
        self._at = {at: name for name in self.names for at in range(name.first, name.last + 1)}
        self._sides = {each.last: each.first for each in arithmetic.sums.whole}
        # Every reading of the explanation asks about the same numbers.
        self.subject = functools.cache(self._subject)
        self.names_of = functools.cache(self._names_of)

    @functools.cached_property
    def stated(self) -> dict[Token, Named]:
        """Each amount that its own words name, the last first."""
        alone = (Link(number, [number]) for number in reversed(self.text.amounts))
        return {
            link.number: figure for link in alone if (figure := self._named(link, link.mentions))
        }

    def figure(self, link: Link) -> Named | None:
        """The step that the nearest mention with a fitting name gives the figure."""
        value = link.number.value
        later = (e for e in self.text.amounts if e.value == value and value % _COMMON)
        return self._named(link, dict.fromkeys([*link.mentions, *later]))

    def _named(self, link: Link, mentions: Iterable[Token]) -> Named | None:
        for number in mentions:
            for name in self.names_of(number):
                fitting = [f for step in name.steps if (f := self._as(step, name, number, link))]
                if fitting:
                    return next((each for each in fitting if each.agrees), fitting[0])
                if name.invented or (number.is_round and name.steps and not name.loose):
                    return None
        return None

    def figure_as(self, variable: str, link: Link) -> Named | None:
        """The figure, where the calculation that it is in has told its step."""
        at = link.number.at
        return self._as(variable, Name(at, at, (variable,), loose=True), link.number, link)

    def _names_of(self, number: Token) -> list[Name]:
        """The name right after a number, then that of its clause, then one in brackets after it."""
        if self._is_a_part(number):
            return []
        glossed = self.text[number.at + 1].text == "(" and self._name_after(number.at + 2)
        names = (self._name_after(number.at + 1), self._name_before(number), glossed)
        return sorted(
            (name for name in names if name and self._is_whole(name)), key=lambda n: n.loose
        )

    def _subject(self, number: Token) -> tuple[range, bool]:
        """The phrase that a number is the value of, and whether a word such as "is" links them.

        In "taxable income = $50,040 - $30,000 = $20,040", it is the last number's alone.
        """
        text, at = self.text, self._before_joins(number.at)
        for _ in range(_MOST_SIDES):
            if "=" not in text.words(at + 1, number.at) or (side := self._side(at)) is None:
                break
            at = self._before_joins(side)
            if WORDS["links"].isdisjoint(text.words(at + 1, side)):
                return range(0), False
        linked = not WORDS["links"].isdisjoint(text.words(at + 1, number.at))
        first = at + 1
        while text[first - 1].text not in _ENDS_PHRASE and self._goes_on(first - 1):
            first = text.opening_bracket(first - 1)
        is_a_formula = text[first - 1].text in ("+", "*") and text[at + 1].text == "="
        if is_a_formula or (linked and self.arithmetic.opens(number) and text[at + 1].text != "of"):
            return range(0), False
        return range(first, at + 1), linked

    def period(self, number: Token) -> str | None:
        places = (number.at + 1, number.at + 2, *reversed(self.subject(number)[0]))
        word = next((self.text[at].text for at in places if self.text[at].text in _PERIODS), None)
        return word and ("month" if word in WORDS["monthly"] else "year")

    def _before_joins(self, at: int) -> int:
        while self.text[at - 1].text in _JOINS:
            at -= 1
        return at - 1

    def _side(self, at: int) -> int | None:
        """Where the side of an equation that ends here begins, if it is a value and no name."""
        text, last = self.text, self.arithmetic.last_operand(at)
        first = self._sides.get(last, last if text[last].kind == "money" and last == at else None)
        if first is None:
            return None
        while text[first - 1].kind == "word" and text[first - 1].text not in _JOINS | _ENDS_PHRASE:
            first -= 1
        return first

    def _goes_on(self, at: int) -> bool:
        """An amount ends a phrase, unless it only says which: "the tax on $19,500 is ..."."""
        before = self.text[at - 2 if self.text[at - 1].text in ("the", "a", "~") else at - 1]
        return self.text[at].kind != "money" or before.text in WORDS["qualifiers"] - {"of", "at"}

    def _name_after(self, at: int) -> Name | None:
        if self.text[at].text in ("of", "in"):
            at += 1
        for place in range(at, at + _AFTER + 1):
            if place in self._at or self.text[place].kind != "word":
                return self._at.get(place)
            if self.text[place].text in _ENDS_NAME:
                break
        return None

    def _name_before(self, number: Token) -> Name | None:
        text, (phrase, linked) = self.text, self.subject(number)
        outside = [at for at in phrase if not text.is_bracketed(at, phrase.start)]
        names = list(dict.fromkeys(self._at[at] for at in outside if at in self._at))
        if not names:
            return None
        # "The tax on taxable income is ..." gives the tax, and "after AGI $50,040" gives the AGI.
        is_beside = names[-1].last == phrase[-1] and (not linked or text[phrase.stop].text == "of")
        name = names[-1] if is_beside else names[0]
        between = {text[at].text for at in outside if at > name.last}
        only_qualifies = text[name.first - 1].text in WORDS["qualifiers"] - {"with", "using"}
        is_loose = not linked and text[number.at - 1].text != "(" and between & WORDS["qualifiers"]
        # "AGI after the standard deduction" is no longer the AGI.
        others = (step for other in names[1:] if "after" in between for step in other.steps[:1])
        is_later = any(o not in self.path.beneath(step) for o in others for step in name.steps[:1])
        is_far = is_loose or (text[phrase.stop].text == "of" and not is_beside)
        # "The EITC and the child credit total ..." gives neither.
        joins = text[phrase.start - 1].text == "and" and phrase.start - 2 in self._at
        is_shared = joins and WORDS["together"].intersection(text.words(name.last, number.at))
        is_other = is_shared or is_later or between & WORDS["stages"]
        return None if (only_qualifies and not is_beside) or is_far or is_other else name

    def _is_whole(self, name: Name) -> bool:
        before, after = self.text[name.first - 1].text, self.text[name.last + 1].text
        return before not in WORDS["parts"] and after not in WORDS["other_things"]

    def _is_a_part(self, number: Token) -> bool:
        """Whether it is one person's amount, a limit or the like: "$2,000 per child"."""
        text, at = self.text, number.at
        factors = (text[at + 2 * side] for side in (-1, 1) if text[at + side].text == "*")
        is_counted = any(each.kind == "count" and each.value != MONTHS for each in factors)
        is_each = text[at + 1].text in WORDS["other_things"] or text[at + 2].text == "each"
        return (
            is_counted
            or text[at - 1].text in COUNTS
            or (is_each and text[at + 2].text not in _PERIODS)
        )

    def _as(self, variable: str, name: Name, number: Token, link: Link) -> Named | None:
        step, path = self.path.steps[variable], self.path
        member = self.person if step.entity == "person" else None
        engine, per = path.value(variable, member), self.period(number)
        # A minus before a deduction only says that it is taken off.
        value = number.value if "income" in variable and link.sign > 0 else abs(number.value)
        if per is None and step.monthly:
            nearer = times_off(value * MONTHS, engine) < times_off(value, engine)
            per = "month" if nearer or not engine else "year"
        times = MONTHS if per == "month" else 1
        if engine:
            sizes = [engine, *step.values.values()] if step.entity == "person" else [engine]
            off = min(times_off(abs(value) * times, abs(size)) for size in sizes)
            # What is left after deductions may be any size, so its own calculation vouches for it.
            is_left = link.sources and not name.loose and variable.endswith("_income")
            is_fitting = off <= _PLAUSIBLE or bool(is_left) or (name.adds_up and not name.loose)
        else:
            is_taxed = link.parent is not None and variable.endswith("taxable_income")
            is_fitting = (is_taxed or not name.loose) and bool(
                link.sources or not path.lists(value)
            )
        # A couple's return has no "taxable income of the spouse".
        phrase = self.subject(number)[0]
        is_apart = step.entity != "person" and "spouse" in self.text.words(phrase.start, name.first)
        if is_apart or (value and not is_fitting):
            return None
        places = (name.first, name.last, number.at)
        claim = Claim(
            type="value",
            quote=self.text.quote(*places),
            step=variable,
            value=value,
            per="month" if per == "month" else "year",
            member=member,
        )
        leeway = max(number.leeway * times, path.slack(variable))
        return Named(link, claim, value * times, engine, leeway, name.loose, name.adds_up, places)


def times_off(one: float, other: float) -> float:
    """The larger of two amounts as a multiple of the smaller."""
    if one <= 0 or other <= 0:
        return 1.0 if one == other else math.inf
    return max(one / other, other / one)
