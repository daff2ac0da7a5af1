"""The figures that a result rests on, found by following the calculations back from it.

A draft, a check, an aside or a rejected figure feeds nothing that leads to the result, so it is not
on the chain, whatever words it comes in.
"""

import itertools
from collections.abc import Collection, Iterator, Sequence

import attrs

from diagnose._explanations.data import COUNTS, OPERATORS, WORDS
from diagnose._explanations.path import MONTHS
from diagnose._explanations.reader.sums import Sum, Sums
from diagnose._explanations.tokens import Text, Token

# Models go on with rounded operands, so a true calculation may be this far from its result.
_SLACK = 1.0
_EXACT = 0.5
# Prose is searched for a calculation among this many amounts. Each one more lets in chance.
_NEAREST = 7
_REACH = 150
_MOST_LINKS = 200


@attrs.define(eq=False)
class Link:
    """One figure. `mentions` are the places that give it, from where it was used backwards.

    It went into `parent` with `sign`. It came from `sources`, or else from the `false` one.
    """

    number: Token
    mentions: list[Token]
    parent: "Link | None" = None
    sign: int = 1
    sources: Sequence[Sum] = ()
    false: Sum | None = None
    #: Its source is not written out, but found among the numbers near it.
    is_implied: bool = False
    #: Each rate with its base, where the figure is a tax on two or more brackets.
    brackets: Sequence[tuple[Token, Sum]] = ()

    @property
    def above(self) -> Iterator["Link"]:
        if self.parent:
            yield self.parent
            yield from self.parent.above


class Arithmetic:
    """An explanation's calculations. `given` are the household's amounts, which need none."""

    def __init__(self, text: Text, given: Collection[float] = ()) -> None:
        self.text, self.given = text, given
        self.sums = Sums(text)
        self._ending = {each.last: each for each in self.sums.whole}
        self._opening = {each.first: each for each in self.sums.whole}
        self.operands = {number for each in self.sums.whole for number, _ in each.operands}

    def chain(self, result: Token, parent: Link | None = None) -> list[Link]:
        """The result, then the figures behind it, the nearest first."""
        links, seen = [self.link(result, parent)], {abs(result.value)}
        for link in links:
            for source in (*link.sources, *filter(None, [link.false])):
                for number, sign in source.operands:
                    # One round amount may stand for two things.
                    key = -number.at if number.is_round else abs(number.value)
                    if number.kind == "money" and key not in seen and len(links) < _MOST_LINKS:
                        seen.add(key)
                        links.append(self.link(number, link, sign))
        return links if parent else links + self._taxed(links)

    def _taxed(self, links: Sequence[Link]) -> list[Link]:
        """Brackets that were added up show which income was taxed: the sum of their widths."""
        for link in links:
            pieces = _pieces(link, links)
            brackets = sorted({rate.value: (rate, base) for rate, base in pieces}.items())
            width = sum(base.value for _, (_, base) in brackets)
            incomes = [
                each
                for each in self.text.amounts
                if each.at < link.number.at and abs(each.value - width) <= len(brackets)
            ]
            is_reduced = any(each.parent is link and each.sign < 0 for each in links)
            if brackets[1:] and incomes and (link.sources[0].products or not is_reduced):
                link.brackets = [bracket for _, bracket in brackets]
                is_known = any(_is_same(each.number, incomes[-1]) for each in links)
                return [] if is_known else self.chain(incomes[-1], link)
        return []

    def link(self, number: Token, parent: Link | None = None, sign: int = 1) -> Link:
        mentions = [e for e in self.text.amounts if e.at <= number.at and _is_same(number, e)][::-1]
        link = Link(number, mentions, parent, sign)
        # Nothing comes from the figures that it went into.
        later = {abs(number.value), *(abs(each.number.value) for each in link.above)}
        written = [
            each
            for each in self._written(number, mentions)
            if all(abs(operand.value) not in later for operand, _ in each.operands)
        ]
        # A draft may come within a dollar of the calculation that stands.
        written = [each for each in written if abs(each.value - number.value) <= _EXACT] or written
        # Whatever gives the figure again is a check. A round one is likelier to be from nearby.
        sentences = sorted(self.text[each.first].sentence for each in written)
        sentence = sentences[-1 if number.is_round else 0] if written else None
        link.sources = [each for each in written if self.text[each.first].sentence == sentence]
        if link.sources or not number.value or round(abs(number.value)) in self.given:
            return link
        stated = next(filter(None, map(self.stated_before, mentions)), None)
        # Far back, a round amount is likely to be another thing.
        is_common = parent and all(each.is_round for each in mentions)
        nearby = next((each for each in mentions if each not in self.operands), number)
        if found := self._implied(nearby if is_common else mentions[-1], later):
            link.sources, link.is_implied = [found], True
        elif stated and stated.plain and self._is_false(stated, number):
            link.false = stated
        elif stated:
            link.sources = [attrs.evolve(stated, products=())]
        return link

    def opens(self, number: Token) -> Sum | None:
        """The calculation that this number is the first operand of."""
        return self._opening.get(number.at)

    def _written(self, number: Token, mentions: Sequence[Token]) -> list[Sum]:
        """The calculations that give this number, up to the sentence that uses it."""
        leeway = max(_SLACK, number.leeway) if number.value else 0
        sentences = {each.sentence for each in mentions}
        return [
            each
            for each in self.sums.found
            if abs(abs(each.value) - abs(number.value)) <= leeway
            and not each.first <= number.at <= each.last
            and (each.last < number.at or self._is_gloss(each, number))
            and (not number.is_round or self.text[each.first].sentence in sentences)
        ]

    def stated_before(self, number: Token) -> Sum | None:
        """The calculation that an equals sign sets this number to, be it true or false."""
        text, at = self.text, number.at - 1
        while text[at].text in WORDS["hedges"]:
            at -= 1
        if text[at].text != "=" or number.at in self._opening:
            return None
        at -= 3 if text.words(at - 2, at) == (".", "value") else 1
        return self._ending.get(self.last_operand(at))

    def last_operand(self, at: int) -> int:
        """The place of the operand that stands here, or before the words and remarks here."""
        text = self.text
        while at not in self._ending:
            if text[at].text == ")":
                at = text.opening_bracket(at)
            elif text[at].kind != "word" or text[at].text in WORDS["openers"]:
                break
            at -= 1
        return at

    def _is_gloss(self, each: Sum, number: Token) -> bool:
        between = self.text.words(number.at + 1, each.first + 1)
        return "." not in between and bool({"(", ":", "="}.intersection(between))

    def _is_false(self, stated: Sum, number: Token) -> bool:
        """Only a whole calculation is false. A cap, a floor or another period explains the rest."""
        text, at = self.text, stated.first - 1
        while text[at].kind == "word" and text[at].text not in OPERATORS:
            at -= 1
        is_whole = text[at].text in "=:.;(,"
        periods = (stated.value * times for times in (1, MONTHS, 1 / MONTHS))
        is_rounded = text.source[text[number.at - 1].start] != "=" or number.is_round
        leeway = max(_SLACK, abs(number.value) / 100) if is_rounded else _SLACK
        return is_whole and all(abs(value - number.value) > leeway for value in periods)

    def _implied(self, number: Token, later: Collection[float]) -> Sum | None:
        """A calculation that prose leaves to the reader: "$88,928 and two $2,000 exemptions leave
        $84,928". Its operands may follow, unless the number is itself brought in as an operand."""
        ahead = number.at if number in self.operands else self.text.clause(number.at).stop
        reach = self.text.tokens[max(number.at - _REACH, 0) : min(ahead, number.at + _REACH)]
        near = [
            each
            for each in reach
            if each.kind in ("money", "rate") and each.value and abs(each.value) not in later
            if not _is_same(number, each)
            if not (number.is_round and number.sentence - each.sentence > 2)
        ]
        near.sort(key=lambda each: (each.sentence != number.sentence, abs(each.at - number.at)))
        nearest = {each.value: each for each in reversed(near)}
        distinct = [each for each in near if nearest[each.value] is each]
        terms = [self._counted(each) for each in distinct if each.kind == "money"][:_NEAREST]
        rates = [Sum.of(each) for each in distinct if each.kind == "rate"][:2]
        leeway = max(number.rounding, 0.5) + 0.01
        # A total is mostly of the results just before it.
        results = [e for e in near if e.at < number.at and self._is_left_standing(e)]
        column = [(1, Sum.of(each)) for each in sorted(results, key=lambda each: -each.at)]
        totals = (column[:count] for count in range(2, min(len(column), _NEAREST) + 1))
        simple = number.is_round or number in self.operands
        for (_, found), *others in itertools.chain(totals, _plans(terms, rates, simple=simple)):
            value = found.value + sum(sign * term.value for sign, term in others)
            is_yearly = not others[1:] and abs(value * MONTHS - number.value) <= leeway
            if is_yearly or abs(value - number.value) <= leeway:
                for sign, term in others:
                    found = found.then("+" if sign > 0 else "-", term)
                return found
        return None

    def _is_left_standing(self, number: Token) -> bool:
        follows = self.text[number.at + 1].text
        return (
            self.text[number.at - 1].text == "=" and number not in self.operands and follows != "="
        )

    def _counted(self, amount: Token) -> Sum:
        before = self.text[amount.at - 1]
        if before.text in COUNTS:
            count = attrs.evolve(before, kind="count", value=COUNTS[before.text])
            return Sum.of(count).then("*", Sum.of(amount))
        return Sum.of(amount)


def _pieces(link: Link, links: Sequence[Link]) -> Iterator[tuple[Token, Sum]]:
    """The products that are added up to this figure."""
    products = [product for source in link.sources for product in source.products]
    yield from products
    bases = {number for _, base in products for number, _ in base.operands}
    for each in links:
        if each.parent is link and each.sign > 0 and each.number not in bases:
            yield from _pieces(each, links)


def _is_same(used: Token, other: Token) -> bool:
    return abs(abs(used.value) - abs(other.value)) <= min(max(used.rounding, other.rounding), 0.5)


def _plans(
    terms: Sequence[Sum], rates: Sequence[Sum], *, simple: bool
) -> Iterator[list[tuple[int, Sum]]]:
    """Signed sums of the terms, the simplest first."""

    def signed(chosen: Sequence[Sum]) -> Iterator[list[tuple[int, Sum]]]:
        largest, *others = sorted(chosen, key=lambda term: -term.value)
        for signs in itertools.product((1, -1), repeat=len(others)):
            yield [(1, largest), *zip(signs, others, strict=True)]

    products = [rate.then("*", term) for rate in rates for term in terms]
    yield from ([(1, term)] for term in (*terms, *products))
    for size in (2,) if simple else (2, 3):
        for chosen in itertools.combinations(terms, size):
            yield from signed(chosen)
    if not simple:
        for pair in itertools.product(terms[:4], products):
            yield from signed(pair)
        for size in range(4, min(len(terms), 5) + 1):
            yield from signed(terms[:size])
