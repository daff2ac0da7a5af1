"""Where in a study's folder each cell lies.

A cell keeps the place that it was first given, so the rule for new places can change without
stranding a study. A new place is plain ASCII and differs from every other in more than letter
case, so that the folder means the same on Linux, macOS and Windows, and after a trip through a zip.
"""

import hashlib
import re
import unicodedata
from collections.abc import Iterable

from attrs import frozen

STUDY_FILE = "study.json"
CELLS = "cells"
HERE = "."

_UNSAFE = re.compile(r"[^A-Za-z0-9_.+-]|^\.|\.$")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_LONGEST = 100


@frozen(kw_only=True)
class CellRecord:
    """One model in one arm and one repeat.

    Attributes
    ----------
    path
        Its run directory, seen from the study's and written with ``/``. A single run's is ``.``.
    spent_usd
        The least that it has cost; None if the model has no price.
    """

    model: str
    arm: str
    label: str
    repeat: int
    path: str
    spent_usd: float | None = None


def one_form(name: str) -> str:
    """The name in the one of its Unicode forms by which names are compared."""
    return unicodedata.normalize("NFC", name)


def identity(cell: CellRecord) -> tuple[str, str, int]:
    """What makes a cell the one that it is, wherever it lies."""
    return one_form(cell.model), cell.arm, cell.repeat


def folder_name(name: str) -> str:
    """The name as one step of a path on any system. If letters are lost, a hash stands for them."""
    if name.isascii() and len(name) <= _LONGEST and not _WINDOWS_DEVICE.fullmatch(name):
        return _UNSAFE.sub("_", name) or "_"
    return _with_hash(name)


def _with_hash(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    legible = re.sub(r"[^A-Za-z0-9_+-]+", "_", letters).strip("_-")[: _LONGEST // 2]
    digest = hashlib.sha256(one_form(name).encode(errors="surrogatepass")).hexdigest()
    return f"{legible or 'name'}-{digest[:8]}"


def is_a_place(path: str) -> bool:
    """Whether a stored path names a cell's folder, and nothing outside the study."""
    return re.fullmatch(rf"{CELLS}(/(?!\.\.?/)[^/\\:\0]+){{2}}/\d+", path) is not None


class Places:
    """The places of the cells that a folder has held, and of new ones."""

    def __init__(self, known: Iterable[CellRecord]) -> None:
        self._of_cell: dict[tuple[str, str, int], str] = {}
        # The name that each model's and each arm's folder stands for, by its path in lower case.
        self._owners: dict[str, str] = {}
        self._folders: dict[tuple[str, str], str] = {}
        for cell in known:
            self._of_cell.setdefault(identity(cell), cell.path)
            _, model, arm, _ = cell.path.split("/")
            self._take(self._take(CELLS, model, one_form(cell.model)), arm, cell.arm)

    def of(self, cell: CellRecord) -> str:
        if place := self._of_cell.get(identity(cell)):
            return place
        model, arm, repeat = identity(cell)
        return f"{self._folder(self._folder(CELLS, model), arm)}/{repeat}"

    def _folder(self, parent: str, name: str) -> str:
        if folder := self._folders.get((parent, name)):
            return folder
        is_taken = f"{parent}/{folder_name(name)}".lower() in self._owners
        return self._take(parent, _with_hash(name) if is_taken else folder_name(name), name)

    def _take(self, parent: str, step: str, name: str) -> str:
        folder = f"{parent}/{step}"
        if self._owners.setdefault(folder.lower(), name) == name:
            self._folders.setdefault((parent, name), folder)
        return folder
