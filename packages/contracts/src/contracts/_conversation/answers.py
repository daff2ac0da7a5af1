"""Reads ``{"outputs": {key: {"value": ..., "explanation": ...}}}`` as models really write it.

Whatever is in doubt is left out: the conversation then asks for it again, whereas a guess would be
scored as the model's answer.
"""

import math
import re
from collections.abc import Collection, Iterator, Mapping

from attrs import frozen

from contracts._conversation.loose_json import Object, Reader, Value

_AMOUNT = re.compile(
    r"(?:[-+]?\$?|\$[-+]) ?(?:(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?",
    re.ASCII,
)
_ENDING = re.compile(r"\bvalue\s*=([^=]*)\Z", re.IGNORECASE)
_AROUND_ENDING = " \t\r\n*`"

_Entry = tuple[str, Value]


@frozen
class ParsedAnswer:
    """The values found, the explanations that end in ``value = X``, and each entry's lines."""

    values: Mapping[str, float]
    explanations: Mapping[str, str]
    lines: Mapping[str, Mapping[str, float]]


def parse_answer(
    text: str, keys: Collection[str], binary_keys: Collection[str] = ()
) -> ParsedAnswer:
    first: dict[str, Value] = {}
    for key, entry in _entries(text, keys):
        first.setdefault(key, entry)
    values, explanations = {}, {}
    for key, entry in first.items():
        written, explanation = _parts(entry)
        ending = _ending(explanation)
        if ending is not None:
            explanations[key] = explanation.strip()
        value = ending if written is None else _amount(written)
        if value is not None and (key not in binary_keys or value in (0, 1)):
            values[key] = value
    lines = {key: found for key in values if (found := _lines(first[key]))}
    return ParsedAnswer(values, explanations, lines)


def _lines(entry: Value) -> dict[str, float]:
    given = entry.first("lines") if isinstance(entry, Object) else None
    lines: dict[str, float] = {}
    for name, written in given.members if isinstance(given, Object) else ():
        if (amount := _amount(written)) is not None:
            lines.setdefault(name, amount)
    return lines


def _entries(text: str, keys: Collection[str]) -> list[_Entry]:
    """Entries under ``outputs`` come first, and beside them a quoted tool result is no answer."""
    wrapped: list[_Entry] = []
    others: list[tuple[_Entry, bool]] = []
    damaged = False
    for found, is_stray in _objects(text, keys):
        inside = [entry for outputs in _outputs(found, keys) for entry in _finished(outputs, keys)]
        wrapped += inside
        for entry in _finished(found, keys):
            # Once the nesting is lost, a bare number may be a part of some other entry.
            if not (damaged or is_stray) or _has_value(entry[1]):
                others.append((entry, is_stray or bool(inside)))
        damaged = damaged or (bool(found.members) and not found.closed)
    return wrapped + [entry for entry, is_beside in others if is_beside or not wrapped]


def _objects(text: str, keys: Collection[str]) -> Iterator[tuple[Object, bool]]:
    """Each outermost object, and whether it is a member that a misplaced brace left outside."""
    names = "|".join(map(re.escape, ["outputs", *keys]))
    start = re.compile(rf'"({names})"\s*:\s*(?=\{{)|(?=\{{\s*"|"(?:```\w*|\\n| )*\{{(?:\\n| )*\\")')
    position = 0
    while found := start.search(text, position):
        reader = Reader(text, found.end())
        value = reader.read()
        position = max(reader.position, found.end() + 1)
        if isinstance(value, Object):
            name = found[1]
            yield (Object(((name, value),), value.closed), True) if name else (value, False)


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
    return isinstance(entry, Object) and entry.first("value") is not None


def _parts(entry: Value) -> tuple[Value, str]:
    """The value as written, and the explanation."""
    if isinstance(entry, Object):
        explanation = entry.first("explanation")
        return entry.first("value"), explanation if isinstance(explanation, str) else ""
    if entry is not None and _ending(entry) is not None:
        return None, entry
    return entry, ""


def _ending(explanation: str) -> float | None:
    found = _ENDING.search(explanation)
    if found is None:
        return None
    return _amount(found[1].strip(_AROUND_ENDING).removesuffix(".").strip(_AROUND_ENDING))


def _amount(written: Value) -> float | None:
    if not isinstance(written, str):
        return None
    text = written.strip().replace("\N{MINUS SIGN}", "-")
    if not _AMOUNT.fullmatch(text):
        return None
    amount = float(re.sub(r"[$, ]", "", text))
    # Adding zero turns -0.0 into 0.0.
    return amount + 0.0 if math.isfinite(amount) else None
