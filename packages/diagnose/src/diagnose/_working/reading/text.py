"""An explanation's tokens, with the names, people and scopes among them."""

from collections.abc import Iterator, Mapping

import attrs

from diagnose._working.reading import phrasing as say
from diagnose._working.reading.tokens import END, Token
from diagnose._working.reading.vocabulary import Vocabulary, Words

# Every search from a token is bounded, so that the time is linear in the text.
LONGEST_SENTENCE = 160
_LONGEST_ASIDE = 60


@attrs.define
class Context:
    """What the words round a name say of it. A statement is `idle` if it is only supposed, or is
    taken back."""

    scope: str | None = None
    person: str | None = None
    whole: bool = False
    per: str | None = None
    other_year: bool = False
    idle: bool = False
    #: Whether the name is followed by "after" something.
    reduced: bool = False

    @property
    def firm(self) -> bool:
        return not (self.other_year or self.idle)


@attrs.frozen
class Mention:
    words: Words
    first: int
    after: int


class Text:
    """Indexed like a list, with a full stop at every place beyond its ends."""

    def __init__(
        self, tokens: list[Token], vocabulary: Vocabulary, people: Mapping[Words, str], year: int
    ) -> None:
        self.tokens, self._vocabulary, self._names, self._year = tokens, vocabulary, people, year
        self._words = tuple(token.text for token in tokens)
        self.people = frozenset(people.values())
        self.mentions = {mention.first: mention for mention in self._find_mentions()}
        self.ends_of_mentions = {mention.after for mention in self.mentions.values()}
        #: Where each amount occurs.
        self.places: dict[float, list[int]] = {}
        for index, token in enumerate(tokens):
            if token.kind == "money":
                self.places.setdefault(token.value, []).append(index)

    def __getitem__(self, index: int) -> Token:
        return self.tokens[index] if 0 <= index < len(self.tokens) else END

    def words(self, first: int, after: int) -> Words:
        return self._words[first:after] if first >= 0 else ()

    def sentence_before(self, index: int) -> range:
        first = index
        while self[first - 1].text not in (".", ";") and index - first < LONGEST_SENTENCE:
            first -= 1
        return range(first, index)

    def person_at(self, index: int) -> tuple[str, int] | None:
        """The person who is named from here on, and the number of words in the name."""
        if self.words(index, index + 3) in say.NOT_PEOPLE or self[index - 1].text == "surviving":
            return None
        return self._named(self._names, index)

    def scope_at(self, index: int) -> tuple[str, int] | None:
        return self._named(self._vocabulary.scope_words, index)

    def note(self, index: int, context: Context) -> int:
        """Take in the modifier that begins here, and give its number of words; 0 if it is none."""
        token = self[index]
        if self.words(index, index + 3) == say.HEAD_OF_HOUSEHOLD:
            return len(say.HEAD_OF_HOUSEHOLD)
        if token.text in say.COUNTS and self[index + 1].text in say.PEOPLE_WORDS:
            return 2
        if scope := self.scope_at(index):
            context.scope = context.scope or scope[0]
            return scope[1]
        if person := self.person_at(index):
            # "Head and spouse" is everyone.
            context.whole |= context.person not in (None, person[0])
            context.person = person[0]
            return person[1]
        if token.kind == "year":
            context.other_year |= token.value != self._year
        context.whole |= token.text in say.WHOLE
        context.per = say.PERIODS.get(token.text, context.per)
        return int(token.kind == "year" or token.text in say.MODIFIERS)

    def is_value(self, index: int) -> bool:
        return self[self.past_hedges(index)].kind == "money"

    def past_hedges(self, index: int) -> int:
        while self[index].text in say.HEDGES:
            index += 1
        return index

    def past_aside(self, index: int) -> int | None:
        """Past the bracket that closes the one here."""
        depth = 0
        for ahead in range(index, index + _LONGEST_ASIDE):
            depth += {"(": 1, ")": -1}.get(self[ahead].text, 0)
            if not depth:
                return ahead + 1
        return None

    def past_period(self, index: int, context: Context | None = None) -> int:
        """Past "a month" and the like, if that stands here."""
        word = index + (self[index].text in ("/", "per", "a", "each"))
        if self[word].text not in say.PERIODS or self[word + 1].kind == "year":
            return index
        if context:
            context.per = say.PERIODS[self[word].text]
        return word + 1

    def _named(self, names: Mapping[Words, str], index: int) -> tuple[str, int] | None:
        for size in (3, 2, 1):
            words = self.words(index, index + size)
            if words in names:
                return names[words], len(words)
        return None

    def _find_mentions(self) -> Iterator[Mention]:
        index = 0
        while index < len(self.tokens):
            ahead = self.words(index, index + self._vocabulary.longest)
            sizes = range(len(ahead), 0, -1) if self[index].kind in ("word", "rate") else ()
            size = next((n for n in sizes if ahead[:n] in self._vocabulary), 0)
            if size:
                yield Mention(ahead[:size], index, index + size)
            index += size or 1


def result_of(text: Text, index: int, *, may_open_with_words: bool) -> int | None:
    """The place of the last result in `a + b = c = d`; None if it ends without one."""
    first, limit = index, index + LONGEST_SENTENCE
    while index < limit:
        index = text.past_hedges(index)
        end, operators, worded = _side(text, index, limit)
        # "$65,000 less $15,000, or $50,000"
        in_other_words = bool(operators) and text.words(end, end + 2) == (",", "or")
        goes_on, end = text[end].text == "=" or in_other_words, end + in_other_words
        if text[index].kind == "money" and not operators:
            # What follows "$50,000 wages =" belongs to the wages.
            if worded or not goes_on:
                return index
        elif not goes_on:
            # "= $48,900 less the credit" goes on from a result, and does not take it back.
            return index if index > first and goes_on_in_words(text, index) else None
        # A colon may open a heading: "Self-employment tax: net earnings $100 * 92.35% =".
        opens_with_words = index == first and text[index].kind == "word"
        if opens_with_words and not (may_open_with_words or operators & {"+", "-"}):
            return None
        index = end + 1
    return None


def goes_on_in_words(text: Text, index: int) -> bool:
    """Whether the amount here is followed by an operator and then by a name."""
    operator = text.past_period(index + 1)
    if text[index].kind != "money" or text[operator].text not in say.OPERATORS:
        return False
    return "word" in (text[operator + 1].kind, text[operator + 2].kind)


def _side(text: Text, index: int, limit: int) -> tuple[int, set[str], bool]:
    """Where one side of an equation ends, its operators, and whether it has other words."""
    operators, worded, first = set[str](), False, index
    while index < limit:
        token = text[index]
        if token.text == "(":
            index = text.past_aside(index) or limit
            continue
        if (past := text.past_period(index)) > index:
            index = past
            continue
        remark = token.text in say.REMARKS and text[first].kind == "money" and not operators
        if token.text in say.OPERATORS:
            operators.add(token.text)
        elif (
            remark or token.text in say.CLAUSE_WORDS or (token.kind == "sign" and token.text != "~")
        ):
            break
        else:
            worded |= token.kind == "word"
        index += 1
    return index, operators, worded
