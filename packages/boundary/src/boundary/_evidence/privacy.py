"""Keeps secrets and local paths out of the evidence.

The verifier rejects a file that the runner composed and that holds one, so the runner has to know
first, before any money is spent. A response is stored as it came, except for a password in an
address and the user's name in a home folder.
"""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256

from boundary._errors import BoundaryError

_PRIVATE = re.compile(
    # A key has a long unbroken run of letters and digits, which a model's name lacks.
    rb"\b(?:sk-[\w-]{0,200}[^\W_]{20}|AIza[\w-]{35}|gh[pousr]_\w{30}|AKIA[A-Z0-9]{16})"
    rb"|\bBearer [\w.~+/-]{20}|-----BEGIN [A-Z ]{0,20}PRIVATE KEY|://[^\s/:@\"]*:[^\s/\"]+@"
    rb"|(?<![^\s\"'`=(\[,:])/(?!v1)[\w.-]+/[\w.-]"
    rb"|file:/{3}\w|\b[A-Z]:(?:\\\\\w|\\[A-Z]|/\w)"
)
# Both patterns read plain text and JSON, which may put a backslash before a slash.
_LOGIN = re.compile(rb"(:\\?/\\?/)[^\s/:@\"]*:[^\s/\"]+@")
_HOME = re.compile(
    rb"((?:(?<![\w.\\])|(?<=\\[nrt]))(?:(?:\\?/(?:mnt\\?/\w|var|usr))?\\?/(?:home|Users)\\?/"
    rb"|[A-Za-z]:(?:\\+|\\?/)[Uu]sers(?:\\+|\\?/)))"
    rb"((?:[\w.@\x80-\xff-]|\\u[0-9a-fA-F]{4}| (?=[A-Z]\w{0,40}[\\/]))+)"
)
_MAX_QUOTED = 200


class Concealer:
    """Takes passwords and users' names out of one run's responses. Two users stay two."""

    def __init__(self) -> None:
        self._users: dict[object, int] = {}

    def data(self, data: bytes) -> bytes:
        return _HOME.sub(self._numbered, _LOGIN.sub(rb"\1[login]@", data))

    def text(self, text: str) -> str:
        return self.data(text.encode(errors="surrogatepass")).decode(errors="surrogatepass")

    def _numbered(self, home: re.Match[bytes]) -> bytes:
        name: object = home[2]
        with suppress(ValueError):
            name = json.loads(b'"%s"' % home[2])
        return b"%s[user%d]" % (home[1], self._users.setdefault(name, len(self._users) + 1))


def _looks_private(data: bytes) -> bool:
    # In JSON a new line is written with a letter, which would hide the start of a word.
    return _PRIVATE.search(re.sub(rb"\\[nrt]", b" ", data)) is not None


def refuse_private(contents: Iterable[tuple[str, bytes]]) -> None:
    for name, data in contents:
        if _looks_private(data):
            raise BoundaryError(
                f"{name} would hold what looks like a key, a password or an absolute path, and the "
                "evidence would not verify. Take it out of the protocol or the model's card."
            )


def quotable(text: object) -> str | None:
    """A provider's text if it is short and harmless, or else its hash, which is as unique."""
    if not isinstance(text, str) or not text:
        return None
    data = text.encode(errors="surrogatepass")
    plain = re.fullmatch(r"[\w .,:;/@+=()\[\]'-]+", text, re.ASCII) and len(text) <= _MAX_QUOTED
    # A concealed path is still a path, which must not pass for a vendor's prefix and a name.
    is_private = _looks_private(data) or "[user" in text
    return text if plain and not is_private else f"sha256:{sha256(data).hexdigest()}"
