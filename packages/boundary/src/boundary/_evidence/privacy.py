"""Keeps what looks like a secret or a local path out of the files that the runner composes.

The verifier rejects such files, so the runner has to know first, before any money is spent.
"""

import re
from collections.abc import Iterable
from hashlib import sha256

from boundary._errors import BoundaryError

_PRIVATE = re.compile(
    rb"\b(?:sk-[\w-]{20}|AIza[\w-]{35}|gh[pousr]_\w{30}|AKIA[A-Z0-9]{16}|Bearer [\w.~+/-]{20})"
    rb"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY"
    rb"|(?<![^\s\"'`=(\[,:])/(?!v1)[\w.-]+/[\w.-]"
    rb"|file:/{3}\w|\b[A-Z]:(?:\\\\\w|\\[A-Z]|/\w)"
)
_MAX_QUOTED = 200


def _looks_private(data: bytes) -> bool:
    # In JSON a new line is written with a letter, which would hide the start of a word.
    return _PRIVATE.search(re.sub(rb"\\[nrt]", b" ", data)) is not None


def refuse_private(contents: Iterable[tuple[str, bytes]]) -> None:
    for name, data in contents:
        if _looks_private(data):
            raise BoundaryError(
                f"{name} would hold what looks like a key or an absolute path, and the evidence "
                "would not verify. Take it out of the protocol or the model's card."
            )


def quotable(text: object) -> str | None:
    """A provider's text if it is short and harmless, or else its hash, which is as unique."""
    if not isinstance(text, str) or not text:
        return None
    data = text.encode(errors="surrogatepass")
    plain = re.fullmatch(r"[\w .,:;/@+=()\[\]'-]+", text, re.ASCII) and len(text) <= _MAX_QUOTED
    return text if plain and not _looks_private(data) else f"sha256:{sha256(data).hexdigest()}"
