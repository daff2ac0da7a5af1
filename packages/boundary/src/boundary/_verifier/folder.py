"""The folder: its files, their canonical JSON, and the faults found in them."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Json = dict[str, Any]

MAX_FILE_BYTES = 256 * 1024 * 1024
PROTOCOL = "protocol/protocol.json"
CHAIN = "event_chain.jsonl"
SUMS = "SHA256SUMS"
MANIFEST = "PUBLIC_MANIFEST.json"
CLOSING_FILES = ("summary.json", SUMS, MANIFEST)
FOLDERS = ("protocol", "requests", "responses", "receipts")
WRONG_SHAPE = (TypeError, ValueError, LookupError, AttributeError)

# What a file manager or an archiver leaves behind, on a Mac or on Windows.
LITTER = re.compile(r"\.DS_Store|Thumbs\.db|desktop\.ini|__MACOSX|\._.*", re.IGNORECASE | re.DOTALL)

# A key has a long unbroken run of letters and digits, which a model's name lacks.
SECRET = re.compile(
    rb"\b(?:sk-[\w-]{0,200}[^\W_]{20}|AIza[\w-]{35}|gh[pousr]_\w{30}|AKIA[A-Z0-9]{16})"
    rb"|\bBearer [\w.~+/-]{20}|-----BEGIN [A-Z ]{0,20}PRIVATE KEY"
)
PASSWORD = re.compile(rb"://[^\s/:@\"]*:[^\s/\"]+@")
LOCAL_PATH = re.compile(
    rb"(?<![^\s\"'`=(\[,:])/(?!v1)[\w.-]+/[\w.-]|file:/{3}\w|\b[A-Z]:(?:\\\\\w|\\[A-Z]|/\w)"
)


class FileFault(Exception):
    def __init__(self, name: str, problem: str) -> None:
        super().__init__(f"{name}: {problem}")


class Folder:
    """The plain files that are really there, and the faults and warnings found in them.

    No name is opened unless the listing found it.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self.entries: dict[str, Json] = {}
        self.accounted: set[str] = set()
        self.private: dict[str, str] = {}
        self.faults: list[str] = []
        self.warnings: list[str] = []

    def fault(self, name: str, problem: str) -> None:
        self.faults.append(f"{name}: {problem}")

    def warn(self, name: str, doubt: str) -> None:
        self.warnings.append(f"{name}: {doubt}")

    @contextmanager
    def checking(self, name: str) -> Iterator[None]:
        """Note a fault and go on. Content of the wrong shape is a fault of the file named."""
        try:
            yield
        except FileFault as fault:
            self.faults.append(str(fault))
        except OSError as error:
            self.fault(name, f"cannot be read ({error.strerror})")
        except KeyError as error:
            self.fault(name, f"is malformed: {error} is missing or unknown")
        except (*WRONG_SHAPE, ArithmeticError, RecursionError):
            self.fault(name, "is malformed")

    def list_files(self, prefix: str = "") -> None:
        for entry in sorted(os.scandir(self.root / prefix), key=lambda entry: entry.name):
            name = prefix + entry.name
            if LITTER.fullmatch(entry.name):
                self.warn(name, "was left by a file manager; it is no evidence, and is not read")
                continue
            with self.checking(name):
                if entry.is_symlink():
                    raise FileFault(name, "is a link")
                if entry.is_dir() and name in FOLDERS:
                    self.list_files(f"{name}/")
                elif not entry.is_file():
                    raise FileFault(name, "is extra: it is no file of the evidence")
                elif entry.stat().st_size > MAX_FILE_BYTES:
                    raise FileFault(name, f"is larger than the limit of {MAX_FILE_BYTES >> 20} MB")
                else:
                    self._take_in(name)

    def _take_in(self, name: str) -> None:
        data = (self.root / name).read_bytes()
        self.entries[name] = {"path": name, "bytes": len(data), "sha256": sha256(data)}
        if what := private_content(data):
            self.private[name] = what

    def read(self, name: str) -> bytes:
        if name not in self.entries:
            raise FileFault(name, "is missing")
        self.accounted.add(name)
        return (self.root / name).read_bytes()

    def load(self, name: str) -> Any:
        return load_canonical(name, self.read(name))

    def expect(self, name: str, expected: Any, basis: str) -> None:
        if self.read(name) == canonical(expected):
            return
        if where := difference(self.load(name), expected, ""):
            raise FileFault(name, f"does not agree with {basis}: {where}")


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def canonical(value: Any) -> bytes:
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode("ascii")


def load_canonical(name: str, data: bytes) -> Any:
    def no_float(text: str) -> None:
        raise ValueError(text)

    try:
        value = json.loads(data, parse_float=no_float, parse_constant=no_float)
    except (ValueError, RecursionError):
        raise FileFault(name, "is not JSON, or holds a float") from None
    if canonical(value) != data:
        raise FileFault(name, "is not canonical JSON (sorted keys, no spaces or line ends)")
    return value


def private_content(data: bytes) -> str | None:
    # In JSON a new line is written with a letter, which would hide the start of a word.
    words = re.sub(rb"\\[nrt]", b" ", data)
    if SECRET.search(words):
        return "a secret key"
    if PASSWORD.search(words):
        return "a password"
    return "an absolute local path" if LOCAL_PATH.search(words) else None


class Rounded(str):
    """A bound to six places. At a tie, two sound calculations may round it differently."""

    exact: float

    def __new__(cls, exact: float) -> Rounded:
        rounded = super().__new__(cls, f"{exact:.6f}")
        rounded.exact = exact
        return rounded

    def admits(self, text: Any) -> bool:
        return text in (f"{self.exact + slack:.6f}" for slack in (0, 1e-9, -1e-9))


def difference(found: Any, expected: Any, at: str) -> str | None:
    """Where the two first differ. Unlike ==, this tells true from 1."""
    if isinstance(found, dict) and isinstance(expected, dict):
        if odd := found.keys() ^ expected.keys():
            return f"{at}.{min(odd)} is {'extra' if min(odd) in found else 'missing'}".lstrip(".")
        inner = (difference(found[key], expected[key], f"{at}.{key}") for key in expected)
        return next(filter(None, inner), None)
    if isinstance(found, list) and isinstance(expected, list) and len(found) == len(expected):
        inner = (difference(found[i], item, f"{at}[{i}]") for i, item in enumerate(expected))
        return next(filter(None, inner), None)
    if isinstance(expected, Rounded) and expected.admits(found):
        return None
    if type(found) is type(expected) and found == expected:
        return None
    return f"{at.lstrip('.') or 'it'} is {found!r:.80}, and should be {expected!r:.80}"


def typed(value: Any, *kinds: type) -> Any:
    if type(value) not in kinds:
        raise TypeError(value)
    return value


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
