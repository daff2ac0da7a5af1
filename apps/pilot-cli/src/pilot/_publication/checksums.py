"""SHA256SUMS, in the layout of `sha256sum`. Its own hash is the digest to cite."""

import hashlib
import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from contracts import write_whole

CHECKSUMS = "SHA256SUMS"

# What a Mac or Windows leaves in a folder that it has shown, copied or unpacked.
_LITTER = re.compile(
    r"(.*/)?(\.DS_Store|Thumbs\.db|desktop\.ini|\._[^/]*)|__MACOSX/(.*/)?\._[^/]*", re.IGNORECASE
)


def files_in(folder: Path) -> dict[str, Path]:
    """Every file and link by its name in the checksums, which is the same on every system."""
    return {name: path for name, path in _all_in(folder) if not _LITTER.fullmatch(name)}


def litter_in(folder: Path) -> list[str]:
    return [name for name, _ in _all_in(folder) if _LITTER.fullmatch(name)]


def write_checksums(folder: Path) -> None:
    lines = (f"{_hash(path)}  {name}\n" for name, path in files_in(folder).items())
    write_whole(folder / CHECKSUMS, "".join(lines).encode())


def digest_of(folder: Path) -> str | None:
    return _hash(folder / CHECKSUMS)


def checksum_problems(folder: Path) -> Iterator[str]:
    if digest_of(folder) is None:
        yield f"{CHECKSUMS} is missing."
        return
    listed = {}
    text = (folder / CHECKSUMS).read_text(encoding="utf-8", errors="replace")
    for number, line in enumerate(text.splitlines(), 1):
        digest, gap, written = line.partition("  ")
        name = unicodedata.normalize("NFC", written)
        if not gap or name in listed:
            yield f"{CHECKSUMS} is damaged in line {number}."
            return
        listed[name] = digest
    present = files_in(folder)
    for name in sorted(present.keys() | listed.keys()):
        if _LITTER.fullmatch(name):
            continue
        if name not in present:
            yield f"{name} is missing."
        elif name not in listed:
            yield f"{name} was added."
        elif _hash(present[name]) != listed[name]:
            yield f"{name} has changed."


def _all_in(folder: Path) -> list[tuple[str, Path]]:
    """All but the checksums, and the `.git` of a folder that was cloned."""
    paths = []
    for parent, folders, files in os.walk(folder):
        if parent == str(folder) and ".git" in folders:
            folders.remove(".git")
        links = [name for name in folders if Path(parent, name).is_symlink()]
        paths += [Path(parent, name) for name in files + links]
    # A Mac may hand back an accented letter as two characters.
    return sorted(
        (unicodedata.normalize("NFC", path.relative_to(folder).as_posix()), path)
        for path in paths
        if path != folder / CHECKSUMS
    )


def _hash(path: Path) -> str | None:
    """None for a link, whose content is not the folder's, and for anything else but a file."""
    if path.is_symlink() or not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
