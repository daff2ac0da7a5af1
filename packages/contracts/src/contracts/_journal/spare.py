"""Disk space that is held for the replies in flight, in a file beside the journal.

A reply is paid for before it comes, so its room is taken before its request is sent. If the disk
then fills, what the journal cannot take is written over the file's zeros, which needs no new space.
The next start moves it into the journal.
"""

import os
from contextlib import suppress
from pathlib import Path

# A token is about 4 bytes. A reply's line has its text twice, and its task's record has it again.
_BYTES_PER_TOKEN = 16
_BYTES_PER_REPLY = 65_536


class Spare:
    """The file holds zeros, after the journal's offset and the lines that belong there, if any."""

    def __init__(self, journal: Path) -> None:
        self._path = journal.with_name(f"{journal.name}.spare")
        self._size = self._held = 0

    def hold(self, output_tokens: int) -> None:
        """Make sure of room for one more reply. Raises `OSError` if the disk has none."""
        needed = self._held + _room(output_tokens)
        if needed > self._size:
            with self._path.open("ab") as file:
                file.write(bytes(needed - self._size))
            self._size = needed
        self._held = needed

    def release(self, output_tokens: int) -> None:
        self._held -= _room(output_tokens)

    def keep(self, offset: int, tail: bytes) -> None:
        """Store the lines that belong at that offset of the journal, or as many as fit."""
        content = b"%d\n%b\0" % (offset, tail)
        # A disk that copies on write cannot overwrite when it is full, and needs the zeros freed.
        for mode in ("r+b", "wb"):
            with suppress(OSError), self._path.open(mode) as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
                return

    def kept(self) -> tuple[int, bytes] | None:
        """The offset and the lines that an earlier start stored here."""
        if not self._path.is_file():
            return None
        offset, _, tail = self._path.read_bytes().partition(b"\0")[0].partition(b"\n")
        return (int(offset), tail) if offset.isdigit() else None

    def remove(self) -> None:
        with suppress(OSError):
            self._path.unlink()


def _room(output_tokens: int) -> int:
    return _BYTES_PER_REPLY + _BYTES_PER_TOKEN * output_tokens
