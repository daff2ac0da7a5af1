"""SHA256SUMS, in the layout of `sha256sum`. Its own hash is the digest to cite."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from pilot._files import write_text

CHECKSUMS = "SHA256SUMS"


def names_in(folder: Path) -> list[str]:
    """Every file and link but the checksums, and the `.git` of a folder that was cloned."""
    names = []
    for parent, folders, files in os.walk(folder):
        if parent == str(folder) and ".git" in folders:
            folders.remove(".git")
        links = [name for name in folders if Path(parent, name).is_symlink()]
        names += [Path(parent, name).relative_to(folder).as_posix() for name in files + links]
    return sorted(name for name in names if name != CHECKSUMS)


def write_checksums(folder: Path) -> None:
    lines = (f"{_hash(folder / name)}  {name}\n" for name in names_in(folder))
    write_text(folder / CHECKSUMS, "".join(lines))


def digest_of(folder: Path) -> str | None:
    return _hash(folder / CHECKSUMS)


def checksum_problems(folder: Path) -> Iterator[str]:
    if digest_of(folder) is None:
        yield f"{CHECKSUMS} is missing."
        return
    listed = {}
    text = (folder / CHECKSUMS).read_text(encoding="utf-8", errors="replace")
    for number, line in enumerate(text.splitlines(), 1):
        digest, gap, name = line.partition("  ")
        if not gap or name in listed:
            yield f"{CHECKSUMS} is damaged in line {number}."
            return
        listed[name] = digest
    present = set(names_in(folder))
    for name in sorted(present | listed.keys()):
        if name not in present:
            yield f"{name} is missing."
        elif name not in listed:
            yield f"{name} was added."
        elif _hash(folder / name) != listed[name]:
            yield f"{name} has changed."


def _hash(path: Path) -> str | None:
    """None for a link, whose content is not the folder's, and for anything else but a file."""
    if path.is_symlink() or not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
