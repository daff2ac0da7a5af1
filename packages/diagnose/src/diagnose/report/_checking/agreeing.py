"""Whether a stored page, table or drawing shows what a rebuilt one does.

A drawing's bytes change with matplotlib's version, and its last digits with the machine. So the
page around it and the data beside it must be the same, and the drawing itself must have the same
words. Where one version drew both, every mark must also be in the same place.
"""

import base64
import re
from pathlib import Path

from diagnose.report._checking.values import DATA, mismatches, read_values

# Text is always escaped, so only a template can have written the tag.
_DRAWING = re.compile(
    rb'(<(?:img src|source srcset|a href)="data:image/svg\+xml;base64,)([A-Za-z0-9+/=]*)'
)
_VERSION = re.compile(rb"Matplotlib v[\w.+]+")
_TEXT = re.compile(rb"<text\b[^>]*>(.*?)</text>", re.DOTALL)
_WORD = re.compile(rb"[^\s\d.,%$-]{2,}")
_IDENTIFIER = re.compile(rb'(id="|#)[mp][0-9a-f]{10}\b')
_COORDINATE = re.compile(rb"-?\d+(?:\.\d+)?(?:e[+-]?\d+)?")
_POINTS_APART = 1


def files_agree(stored: Path, rebuilt: Path) -> bool:
    """Whether two files say the same, whichever machine wrote them. It raises as `read_values`."""
    old, new = stored.read_bytes(), rebuilt.read_bytes()
    if stored.suffix in DATA:
        # Even a copy is read, since it may give a key twice.
        values = read_values(stored)
        return old == new or not any(mismatches(values, read_values(rebuilt)))
    if old == new:
        return True
    if stored.suffix == ".svg":
        return drawings_agree(old, new)
    return stored.suffix == ".html" and pages_agree(old, new)


def pages_agree(stored: bytes, rebuilt: bytes) -> bool:
    if _DRAWING.sub(rb"\1", stored) != _DRAWING.sub(rb"\1", rebuilt):
        return False
    pairs = zip(_DRAWING.findall(stored), _DRAWING.findall(rebuilt), strict=True)
    return all(drawings_agree(*(base64.b64decode(each) for _, each in pair)) for pair in pairs)


def drawings_agree(stored: bytes, rebuilt: bytes) -> bool:
    texts = [_TEXT.findall(each) for each in (stored, rebuilt)]
    if _VERSION.findall(stored) != _VERSION.findall(rebuilt):
        first, second = (set(_WORD.findall(b" ".join(each))) for each in texts)
        return first == second
    first_shape, second_shape = (_IDENTIFIER.sub(b"", each) for each in (stored, rebuilt))
    places = zip(_COORDINATE.findall(first_shape), _COORDINATE.findall(second_shape), strict=False)
    return (
        texts[0] == texts[1]
        and _COORDINATE.sub(b"0", first_shape) == _COORDINATE.sub(b"0", second_shape)
        and all(abs(float(one) - float(other)) < _POINTS_APART for one, other in places)
    )
