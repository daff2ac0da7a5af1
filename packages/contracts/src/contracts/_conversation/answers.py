"""Reads ``{"outputs": {key: {"value": ..., "explanation": ...}}}`` as models really write it.

The model's last word on an output is its answer. Whatever is in doubt is left out: the conversation
then asks for it again, whereas a guess would be scored as the model's answer.
"""

import math
import re
from collections.abc import Collection, Iterator, Mapping

from attrs import evolve, frozen

from contracts._conversation.loose_json import Object, Reader, Value
from contracts._conversation.reasoning import BEFORE_JSON, split_reasoning

_AMOUNT = re.compile(
    r"(?:[-+]?\$?|\$[-+]) ?(?:(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?",
    re.ASCII,
)
_NOT_OF_A_NUMBER = str.maketrans("", "", "$, ")
_WORD_VALUE = re.compile(r"\bvalue\Z", re.IGNORECASE)
_AROUND_ENDING = " \t\r\n*`"

# In the sentence before a later answer, these say that it may not replace the earlier one.
_HEDGE = re.compile(
    r"\b(alternativ\w+|otherwise|if|assuming|would|example|earlier|previous\w*|draft|initial\w*"
    r"|original\w*|before|first|reference|tool|calculator)\b",
    re.IGNORECASE,
)
_CORRECTION = re.compile(
    r"(?:^|[.!?\n])\W{0,8}(?:wait[,.!:]|actually,|oops|scratch that)|\bcorrection:|\bcorrected\b"
    r"|\bI made an? (?:mistake|error)|\b(?:that|this|above)(?: is|'s| was) (?:wrong|incorrect)",
    re.IGNORECASE,
)
_FENCE = re.compile(r"```\w*")

_Entry = tuple[str, Value]


@frozen
class ParsedAnswer:
    """The values found, the explanations that end in ``value = X``, and each entry's lines.

    `unclear` are the outputs that were given a value and then put in doubt.
    """

    values: Mapping[str, float]
    explanations: Mapping[str, str]
    lines: Mapping[str, Mapping[str, float]]
    unclear: frozenset[str] = frozenset()


@frozen(kw_only=True)
class Statement:
    """An outermost object of a text, with its entries under ``outputs`` and its other entries."""

    wrapped: list[_Entry]
    others: list[_Entry]
    # A member that a misplaced brace left outside its object.
    is_stray: bool
    is_cut_off: bool
    start: int
    end: int


def read_answers(
    text: str, keys: Collection[str], binary_keys: Collection[str] = (), *, cut_off: bool = False
) -> ParsedAnswer:
    """Read a reply's text as a conversation would, but with no chance to ask again.

    Reasoning is taken out first. A text that was `cut_off` may be reasoning with no opening mark,
    so it gives answers only where it is known to be the answer.
    """
    reasoning, rest = split_reasoning(text)
    is_answer = not cut_off or bool(reasoning) or is_json_alone(rest)
    return parse_answer(rest if is_answer else "", keys, binary_keys)


def parse_answer(
    text: str, keys: Collection[str], binary_keys: Collection[str] = ()
) -> ParsedAnswer:
    last: dict[str, Value] = {}
    unclear: set[str] = set()
    found = list(statements(text, keys))
    awaits_outputs, end = any(each.wrapped for each in found), 0
    searched_to, is_corrected = 0, False
    for statement in found:
        # Each stretch is searched once, since a model in a loop can write thousands of objects.
        is_corrected = is_corrected or bool(_CORRECTION.search(text[searched_to : statement.start]))
        searched_to = statement.start
        if statement.is_cut_off and not statement.is_stray:
            unclear.update(last)
        if statement.wrapped or statement.is_stray:
            given = dict(statement.others + statement.wrapped)
            awaits_outputs = awaits_outputs and not statement.wrapped
        else:
            given = {} if awaits_outputs else _unquoted(statement.others, last, is_corrected)
        if not given:
            continue
        is_hedged = bool(last and _HEDGE.search(_last_sentence(text[end : statement.start])))
        for key, entry in given.items():
            differs = key in last and _value(entry) != _value(last[key])
            if differs and (is_hedged or _value(entry) is None):
                unclear.add(key)
            elif not is_hedged:
                unclear.discard(key)
            last[key] = entry
        end = searched_to = statement.end
        is_corrected = False
    if _CORRECTION.search(text[end:]):
        unclear.update(last)
    clear = {key: entry for key, entry in last.items() if key not in unclear}
    return evolve(parse_entries(clear, binary_keys), unclear=frozenset(unclear))


def parse_entries(entries: Mapping[str, Value], binary_keys: Collection[str]) -> ParsedAnswer:
    values, explanations = {}, {}
    for key, entry in entries.items():
        _, explanation = _parts(entry)
        if _ending(explanation) is not None:
            explanations[key] = explanation.strip()
        value = _value(entry)
        if value is not None and (key not in binary_keys or value in (0, 1)):
            values[key] = value
    lines = {key: found for key in values if (found := _lines(entries[key]))}
    return ParsedAnswer(values, explanations, lines)


def is_json_alone(text: str) -> bool:
    """Whether the text is one JSON object, whole or cut off, with no words around it."""
    if not (before := BEFORE_JSON.match(text)):
        return False
    reader = Reader(text, before.end())
    reader.read()
    return not text[reader.position :].strip(_AROUND_ENDING)


def _unquoted(
    entries: list[_Entry], last: Mapping[str, Value], is_corrected: bool
) -> dict[str, Value]:
    """The entries less bare numbers after a proper answer, unless they are said to correct it."""
    if any(map(_has_value, last.values())) and not is_corrected:
        return {key: entry for key, entry in entries if _has_value(entry)}
    return dict(entries)


def _last_sentence(text: str) -> str:
    return re.split(r"[.!?]\s|\n", _FENCE.sub("", text).rstrip())[-1]


def _lines(entry: Value) -> dict[str, float]:
    given = entry.get("lines") if isinstance(entry, Object) else None
    members = given.members if isinstance(given, Object) else ()
    return {name: amount for name, written in members if (amount := _amount(written)) is not None}


def statements(text: str, keys: Collection[str]) -> Iterator[Statement]:
    names = "|".join(map(re.escape, ["outputs", *keys]))
    start = re.compile(rf'"({names})"\s*:\s*(?=\{{)|(?=\{{\s*"|"(?:```\w*|\\n| )*\{{(?:\\n| )*\\")')
    position, length, damaged = 0, len(text.rstrip()), False
    while opening := start.search(text, position):
        reader = Reader(text, opening.end())
        value = reader.read()
        position = max(reader.position, opening.end() + 1)
        if not isinstance(value, Object):
            continue
        name = opening[1]
        found = Object(((name, value),), value.closed) if name else value
        # Once the nesting is lost, a bare number may be a part of some other entry.
        is_nested = not (damaged or name)
        yield Statement(
            wrapped=[entry for each in _outputs(found, keys) for entry in _finished(each, keys)],
            others=[entry for entry in _finished(found, keys) if is_nested or _has_value(entry[1])],
            is_stray=bool(name),
            is_cut_off=not found.closed and position >= length,
            start=opening.start(),
            end=position,
        )
        damaged = damaged or (bool(found.members) and not found.closed)


def _outputs(found: Object, keys: Collection[str]) -> Iterator[Object]:
    for name, value in found.members:
        if isinstance(value, Object):
            if name == "outputs":
                yield value
            if name not in keys:
                yield from _outputs(value, keys)


def _finished(found: Object, keys: Collection[str]) -> Iterator[_Entry]:
    for name, value in found.members:
        if name in keys and (not isinstance(value, Object) or value.closed):
            yield name, value


def _has_value(entry: Value) -> bool:
    return isinstance(entry, Object) and entry.get("value") is not None


def _value(entry: Value) -> float | None:
    written, explanation = _parts(entry)
    return _ending(explanation) if written is None else _amount(written)


def _parts(entry: Value) -> tuple[Value, str]:
    """The value as written, and the explanation."""
    if isinstance(entry, Object):
        explanation = entry.get("explanation")
        return entry.get("value"), explanation if isinstance(explanation, str) else ""
    if entry is not None and _ending(entry) is not None:
        return None, entry
    return entry, ""


def _ending(explanation: str) -> float | None:
    before, equals, after = explanation.rpartition("=")
    if not (equals and _WORD_VALUE.search(before.rstrip()[-len(" value") :])):
        return None
    return _amount(after.strip(_AROUND_ENDING).removesuffix(".").strip(_AROUND_ENDING))


def _amount(written: Value) -> float | None:
    if not isinstance(written, str):
        return None
    text = written.strip().replace("\N{MINUS SIGN}", "-")
    if not _AMOUNT.fullmatch(text):
        return None
    amount = float(text.translate(_NOT_OF_A_NUMBER))
    # Adding zero turns -0.0 into 0.0.
    return amount + 0.0 if math.isfinite(amount) else None
