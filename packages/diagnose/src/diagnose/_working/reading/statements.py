"""Where an explanation gives a value to a name.

    standard deduction for a single filer is about $16,100      a name, a link and a value
    taxable income = $65,000 - $16,100 = $48,900                the end of a calculation
    less the $16,100 standard deduction                         a value before its name
    no nonrefundable credits apply                              a zero in words

A misread figure is worse than a missed one, so the words round a name must be known to leave its
meaning alone. "Ordinary taxable income", "7.5% of AGI" and "$2,200 per child" all state nothing.
"""

from collections.abc import Iterator
from typing import Literal

import attrs

from diagnose._working.reading import phrasing as say
from diagnose._working.reading.text import Context, Mention, Text, goes_on_in_words, result_of
from diagnose._working.reading.tokens import Token
from diagnose._working.reading.vocabulary import Words

_LONGEST_QUALIFIER = 16
_CORRECTION_REACH = 6
# A name is what its clause is about, or a term in another's calculation, or what a share is of.
_Role = Literal["subject", "operand", "share"]


@attrs.frozen(kw_only=True)
class Statement:
    """`first` and `at` are the places of its name and its value among the tokens, and `start` and
    `end` those of its words in the text. `rival` is the other number that may be meant in
    "AGI $50,000 - $3,000 = $47,000", and `operands` those that the value was worked from."""

    name: Words
    context: Context
    number: Token
    first: int
    at: int
    start: int
    end: int
    rival: Token | None = None
    operands: frozenset[float] = frozenset()
    #: Whether it is only the label of a term in a sum, which may be a part of the step.
    in_passing: bool = False


def statements(text: Text) -> Iterator[Statement]:
    for mention in text.mentions.values():
        context = Context()
        lead, named = _modifiers(text, mention, context)
        before = _value_before(text, mention, lead, attrs.evolve(context))
        after = _value_after(text, mention, lead, _role(text, mention, lead, named), context)
        found = before if before and (not after or text[lead].kind == "money") else after
        if found := found or _denial(text, mention, lead, context):
            opening = (text[index].text for index in text.sentence_before(mention.first))
            sequel = text.words(found.at + 1, found.at + _CORRECTION_REACH)
            if say.SUPPOSING.intersection(opening) or say.CORRECTING.intersection(sequel):
                found.context.idle = True
            yield found


def _modifiers(text: Text, mention: Mention, context: Context) -> tuple[int, bool]:
    """The place of the token that leads up to the name and its modifiers, and whether an article
    shows that the name begins there."""
    first = mention.first
    context.per = next((say.PERIODS[w] for w in mention.words if w in say.PERIODS), None)
    while mention.first - first < _LONGEST_QUALIFIER:
        if text[first - 1].text in say.ARTICLES:
            return first - 2, True
        size = next((n for n in (3, 2, 1) if text.note(first - n, Context()) == n), 0)
        if not size:
            break
        first -= size
        text.note(first, context)
    return first - 1, False


def _role(text: Text, mention: Mention, lead: int, named: bool) -> _Role | None:
    token, before = text[lead], text[lead - 1]
    if token.kind == "rate":
        return "subject" if say.AT_A_RATE.intersection(mention.words) else None
    if token.text in ("of", "*") and (before.kind in ("rate", "count") or before.text == "half"):
        return "share"
    # What follows "the EITC and the CTC" is the value of both.
    if token.text == "and" and lead in text.ends_of_mentions:
        return None
    opens_line = before.text in (".", ":", ";") or text[lead - 2].text == "step"
    if token.text in say.OPERATORS and opens_line:
        return "subject"
    if token.text in say.OPERATORS or token.text in say.PREPOSITIONS or token.kind == "money":
        return "operand"
    return "subject" if named or token.kind == "sign" or token.text in say.OPENERS else None


def _value_after(
    text: Text, mention: Mention, lead: int, role: _Role | None, context: Context
) -> Statement | None:
    link = _past_qualifiers(text, mention, context) if role else None
    if link is None:
        return None
    start, links = _past_links(text, link, lead)
    beside = links <= {"of", "(", "at"}
    # In "AGI - deductions = $50,000" the name is a term, and the result is not its own.
    if not links and text[start].kind not in ("money", "rate"):
        return None
    changed = links != {"to"} or text[lead].text in say.CHANGES
    if not changed or (role == "operand" and not beside) or (role == "share" and links != {"of"}):
        return None

    at, rival = result_of(text, start, may_open_with_words=bool(links & {"=", "is"})), None
    if beside and "(" not in links and text[start].kind == "money" and at != start:
        # "Taxable income $9,000 * 10% = $900" goes on to the tax.
        taxed = text[start + 2].kind == "rate" and not say.AT_A_RATE.intersection(mention.words)
        if role != "subject" or text[lead].text == "=" or taxed:
            at = start
        elif at is None:
            at = start if goes_on_in_words(text, start) else None
        else:
            rival = text[start]
    if at is None:
        return None
    if not _stands_alone(text, at, mention, context, headed=":" in links):
        # In "AGI of $65,000 less $15,000 = $50,000 taxable income" the result has its own name.
        if at == start or text[start].kind != "money" or at + 1 not in text.mentions:
            return None
        at, rival = start, None
    after = text.past_period(at + 1)
    if "(" in links and text[after].text not in (")", ",", "for"):
        return None
    return Statement(
        name=mention.words,
        context=context,
        number=text[at],
        first=mention.first,
        at=at,
        start=text[lead + 1].start,
        end=text[after - ("(" not in links or text[after].text != ")")].end,
        rival=rival,
        operands=frozenset(t.value for t in text.tokens[start:at] if t.kind == "money"),
    )


def _past_links(text: Text, link: int, lead: int) -> tuple[int, set[str]]:
    """Where the value begins, and the words that tie it to the name."""
    start = link
    while text[start].text in say.LINKS or text[start].text in say.HEDGES:
        start += 1
    links = set(text.words(link, start)) - say.HEDGES
    if not links and text[start].text == "(":
        return text.past_hedges(start + 1), {"("}
    # In a list of lines, a dash is a link or the sign of a deduction.
    if text[start].text == "-" and {text[lead].text, text[start + 2].text} <= {".", ":"}:
        return start + 1, {":"}
    return start, links


def _value_before(text: Text, mention: Mention, lead: int, context: Context) -> Statement | None:
    following, at, end = text[mention.after], lead, text[mention.after - 1].end
    if following.kind == "word" and following.text not in say.FOLLOWERS:
        return None
    if text[lead].text == "(" and following.text in (")", "for"):
        at, end = lead - 1, text[(text.past_aside(lead) or mention.after) - 1].end
    elif text[lead].text in ("in", "of", "for"):
        # "10% on $11,925 of taxable income" is one bracket's part of it.
        in_a_bracket = text[lead - 3].kind == "rate" and mention.words[-1] == "income"
        at = lead - (not in_a_bracket)
    if text[at].text in say.PERIODS and text[at - 1].text in ("/", "per", "a"):
        at, context.per = at - 2, say.PERIODS[text[at].text]
    number = text[at]
    # "$20,000 taxable" is as often a part of a pension as the end of a sum.
    if mention.words == ("taxable",) and text[at - 1].text != "=":
        return None
    # An "=" after the name gives it another value, unless it ends a sum that this is a term of.
    closes_a_sum = following.text == "=" and text[at - 1].text in say.OPERATORS
    takes_another = following.text in ("=", ":") or following.kind == "money"
    if number.kind != "money" or (takes_another and not closes_a_sum):
        return None
    # In "a $2,200 child tax credit for each child", and in a range, it is no one's total.
    ahead = text.words(mention.after, mention.after + 2 * (following.kind == "word"))
    in_a_range = text[at - 1].text == "-" and text[at - 2].end == text[at - 1].start
    if say.OF_ANOTHER_THING.intersection(ahead) or text[at - 1].text in say.BOUNDS or in_a_range:
        return None
    return Statement(
        name=mention.words,
        context=context,
        number=number,
        first=mention.first,
        at=at,
        in_passing=closes_a_sum,
        start=number.start,
        end=end,
    )


def _denial(text: Text, mention: Mention, lead: int, context: Context) -> Statement | None:
    first, after = mention.first, mention.after
    if text[after].text in say.AFTER_NO:
        opening = (
            lead - n for n in range(3) if text.words(lead - n, lead + 1) in say.DENIED_BEFORE
        )
        first = next(opening, first)
    if text[lead].kind == "sign" or text[lead].text in say.OPENERS:
        after += next((n for n in (3, 4) if text.words(after, after + n) in say.DENIED_AFTER), 0)
    if (first, after) == (mention.first, mention.after):
        return None
    zero = Token("money", "no", text[first].start, text[after - 1].end)
    return Statement(
        name=mention.words,
        context=context,
        number=zero,
        first=mention.first,
        at=mention.first,
        start=zero.start,
        end=zero.end,
    )


def _past_qualifiers(text: Text, mention: Mention, context: Context) -> int | None:
    """Past "for a single filer in 2026" and the like. None if they make it another thing."""
    index, phrase = mention.after, ""
    for _ in range(_LONGEST_QUALIFIER):
        token = text[index]
        known = index == mention.after or _is_known(text, index - 1)
        if token.text == "(":
            past = _past_remark(text, index, context)
            if past in (None, index):
                return past
            index = past or index
        elif size := text.note(index, context):
            index += size
        elif token.text in ("of", "at") and text.is_value(index + 1):
            if known and phrase not in say.TAKE_AMOUNTS:
                return index
            phrase, index = "on", index + 1
        elif token.text in say.QUALIFYING:
            phrase, index = token.text, index + 1
            context.reduced |= phrase == "after"
        elif token.text in say.LINKS or token.text in say.HEDGES or not phrase:
            return index
        elif token.kind == "money" and phrase not in say.TAKE_AMOUNTS:
            return index if known else None
        elif _ends_phrase(text, index, phrase):
            return None
        else:
            index += 1
    return None


def _ends_phrase(text: Text, index: int, phrase: str) -> bool:
    token = text[index]
    if token.kind == "sign" or token.text in say.CLAUSE_WORDS or token.text in say.OF_ANOTHER_THING:
        return True
    return index in text.mentions and phrase != "after"


def _is_known(text: Text, index: int) -> bool:
    token = text[index]
    return token.kind != "word" or token.text in say.PEOPLE_WORDS or text.note(index, Context()) > 0


def _past_remark(text: Text, index: int, context: Context) -> int | None:
    """Past a bracket after a name; the bracket's own place if it holds the value."""
    past = text.past_aside(index)
    if past is None or text.is_value(index + 1) or text[past - 3].text == "=":
        return index
    inside = text.tokens[index + 1 : past - 1]
    if not any(token.kind == "money" for token in inside):
        if say.OF_ANOTHER_THING.intersection(token.text for token in inside):
            return None
        within = index + 1
        while within < past:
            within += text.note(within, context) or 1
    return past


def _stands_alone(text: Text, at: int, mention: Mention, context: Context, *, headed: bool) -> bool:
    """Whether the words after a value leave it to the name before it."""
    index = text.past_period(at + 1, context)
    following = text[index]
    if following.kind == "word" and following.text not in say.FOLLOWERS:
        if named := text.mentions.get(index + text.note(index, Context())):
            return named.words == mention.words
        in_a_list = any(
            text[n].text in (",", "and") and text.is_value(n + 1) for n in range(index, index + 4)
        )
        return not (headed or in_a_list or following.text in say.OF_ANOTHER_THING | say.DIFFERING)
    # After a heading, "$56,400 is under the threshold" begins a sentence of its own.
    if headed and following.text in say.COMPARING:
        return False
    if following.text in ("to", "or", "-") and text.is_value(index + 1):
        in_a_range = following.text != "-" or following.start == text[at].end
        return not in_a_range or text.past_period(index + 2) > index + 2
    if following.text in ("for", "in", "(") and text[index + 1].text in say.OF_ONE_PART:
        return False
    for within in range(index + 1, index + 3) if following.text in ("for", "in") else ():
        if text[within].kind == "year" or text.person_at(within):
            text.note(within, context)
    return True
