"""Reads as much of a model's JSON as is certain.

The standard decoder gives all or nothing. This one keeps every member that was finished before the
text broke off or went wrong, in order. It leaves bare values as they were written, so that
``1,200`` or ``12 * 100`` is never read as its first number.
"""

import json
import re

from attrs import frozen

_DEEPEST = 40
_SPACE = re.compile(r"\s*(?=(.?))")
_STRING = re.compile(r'"((?:[^"\\]++|\\.)*+)(")?', re.DOTALL)
_ESCAPE = re.compile(r'\\(?:(["\\/bfnrt]|u[0-9a-fA-F]{4})|)')
_BARE = re.compile(r'[^"{}\[\]]*')
_COLON = re.compile(r"\s*:\s*")
_AFTER_VALUE = re.compile(r"\s*(?:,|(?=\})|\Z)")
_HOLDS_OBJECT = re.compile(r'\s*(?:```\w*\s*)?(?=\{\s*")')


@frozen
class Object:
    members: tuple[tuple[str, "Value"], ...]
    closed: bool

    def get(self, name: str) -> "Value":
        return dict(self.members).get(name)


# Strings and bare values are both text. None is null, or an array, which no answer needs.
Value = Object | str | None


class _Broken(Exception):
    """The text ends or goes wrong here."""


class Reader:
    def __init__(self, text: str, position: int = 0) -> None:
        self.text = text
        self.position = position

    def read(self) -> Value:
        """The value here, or None. Afterwards `position` is where the reading stopped."""
        try:
            return self._value(0)
        except _Broken:
            return None

    def _value(self, depth: int) -> Value:
        if depth > _DEEPEST:
            raise _Broken
        match self._next():
            case "{":
                return self._object(depth + 1)
            case "[":
                self._skip_array(depth + 1)
                return None
            case '"':
                text, closed = self._string()
                if inner := _HOLDS_OBJECT.match(text):
                    return Reader(text, inner.end())._value(depth + 1)
                if not closed:
                    raise _Broken
                return text
        return self._bare()

    def _object(self, depth: int) -> Object:
        self.position += 1
        members: list[tuple[str, Value]] = []
        try:
            while self._next() != "}":
                name, _ = self._string()
                self._take(_COLON)
                is_bare = self._next() not in '{["'
                value = self._value(depth)
                if isinstance(value, Object):
                    members.append((name, value))
                    if not value.closed:
                        raise _Broken
                if not is_bare:
                    self._take(_AFTER_VALUE)
                if not isinstance(value, Object):
                    members.append((name, value))
        except _Broken:
            return Object(tuple(members), closed=False)
        self.position += 1
        return Object(tuple(members), closed=True)

    def _skip_array(self, depth: int) -> None:
        self.position += 1
        while self._take(_BARE) and self._next() != "]":
            if self._next() in ("}", ""):
                raise _Broken
            item = self._value(depth)
            if isinstance(item, Object) and not item.closed:
                raise _Broken
        self.position += 1

    def _string(self) -> tuple[str, bool]:
        found = self._take(_STRING)
        if "\\" not in found[1]:
            return found[1], found[2] is not None
        # Models write "\$" and the like; a backslash that starts no escape is dropped.
        body = _ESCAPE.sub(lambda escape: escape[0] if escape[1] else "", found[1])
        return json.loads(f'"{body}"', strict=False), found[2] is not None

    def _bare(self) -> str | None:
        """A bare value and its comma. At the end of the text, "12" or "12," may be half of one."""
        written = self._take(_BARE)[0]
        following, has_comma = self._next(), written.rstrip().endswith(",")
        is_whole = {"}": True, '"': has_comma, "": has_comma and written[-1].isspace()}
        if not is_whole.get(following):
            raise _Broken
        value = written.strip().removesuffix(",").strip()
        return None if value == "null" else value

    def _next(self) -> str:
        character = self.text[self.position : self.position + 1]
        return self._take(_SPACE)[1] if character.isspace() else character

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str]:
        found = pattern.match(self.text, self.position)
        if found is None:
            raise _Broken
        self.position = found.end()
        return found
