"""A folder that appears whole, with a checksum for each of its files."""

import hashlib
import os
import re
import shutil
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from attrs import field, frozen

from contracts._directory.files import claimed, write_whole

_CHECKSUMS = "SHA256SUMS"
# What a Mac or Windows leaves in a folder that it has shown, copied or unpacked.
_LITTER = re.compile(
    r"(.*/)?(\.DS_Store|Thumbs\.db|desktop\.ini|\._[^/]*)|__MACOSX/(.*/)?\._[^/]*", re.IGNORECASE
)


@frozen
class SealedFolder:
    """A folder whose ``SHA256SUMS`` lists every other file, as `sha256sum -c` reads it."""

    path: Path = field(converter=Path)

    @property
    def digest(self) -> str | None:
        """The hash of the checksums, and so of everything. None if there are none."""
        return _hash(self.path / _CHECKSUMS)

    def files(self) -> dict[str, Path]:
        """Every file and link by its name in the checksums, which is the same on every system."""
        return {name: path for name, path in self._entries() if not _LITTER.fullmatch(name)}

    def litter(self) -> list[str]:
        """The files that an operating system left, which are no part of the folder."""
        return [name for name, _ in self._entries() if _LITTER.fullmatch(name)]

    def problems(self) -> Iterator[str]:
        """A sentence for each file that is not as the checksums say."""
        if self.digest is None:
            yield f"{_CHECKSUMS} is missing."
            return
        listed = {}
        text = (self.path / _CHECKSUMS).read_text(encoding="utf-8", errors="replace")
        for number, line in enumerate(unicodedata.normalize("NFC", text).splitlines(), 1):
            digest, gap, name = line.partition("  ")
            if not gap or name in listed:
                yield f"{_CHECKSUMS} is damaged in line {number}."
                return
            listed[name] = digest
        present = self.files()
        for name in sorted(present.keys() | listed.keys()):
            if name not in listed:
                yield f"{name} was added."
            elif name in present:
                if _hash(present[name]) != listed[name]:
                    yield f"{name} has changed."
            elif not _LITTER.fullmatch(name):
                yield f"{name} is missing."

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """A place to write the files, which is then sealed and takes this empty folder's name.

        It replaces a draft that a crash left.
        """
        target = self.path.resolve()
        scratch = target.with_name(f".{target.name}.draft")
        draft = SealedFolder(scratch / "files")
        with claimed(scratch):
            try:
                shutil.rmtree(draft.path, ignore_errors=True)
                yield draft.path
                lines = (f"{_hash(path)}  {name}\n" for name, path in draft.files().items())
                write_whole(draft.path / _CHECKSUMS, "".join(lines).encode())
                if target.exists():
                    for name in self.litter():
                        (target / name).unlink()
                    target.rmdir()
                draft.path.rename(target)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)

    def _entries(self) -> list[tuple[str, Path]]:
        """All but the checksums, and the `.git` of a folder that was cloned."""
        paths = []
        for parent, folders, files in os.walk(self.path):
            if parent == str(self.path) and ".git" in folders:
                folders.remove(".git")
            links = [name for name in folders if Path(parent, name).is_symlink()]
            paths += [Path(parent, name) for name in files + links]
        # A Mac may hand back an accented letter as two characters.
        return sorted(
            (unicodedata.normalize("NFC", path.relative_to(self.path).as_posix()), path)
            for path in paths
            if path != self.path / _CHECKSUMS
        )


def _hash(path: Path) -> str | None:
    """None for a link, whose content is not the folder's, and for anything else but a file."""
    if path.is_symlink() or not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
