"""Writing a journal: JSON lines, only ever appended to, by one process at a time."""

import asyncio
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from io import FileIO
from pathlib import Path
from typing import Any

from attrs import asdict

from contracts._errors import ContractsError, RunStopped
from contracts._journal.events import Event, Replied, Started
from contracts._journal.reading import HEADER, whole_lines
from contracts._journal.spare import Spare


def _fields(value: Any) -> dict[str, Any]:
    return dict(value) if isinstance(value, Mapping) else asdict(value, recurse=False)


encode = json.JSONEncoder(separators=(",", ":"), default=_fields).encode


class Journal:
    """The journal of a run without a path, which keeps nothing."""

    def append(self, event: Event) -> None:
        """Hand the event to the operating system, so that killing the process cannot lose it."""

    async def flush(self) -> None:
        """Wait until the disk has every event. Raises `RunStopped` if it could not take one."""

    @contextmanager
    def room_for(self, output_tokens: int) -> Iterator[None]:
        """Hold disk space for one reply. Raises `RunStopped` if there is none."""
        yield

    def lost(self) -> list[str]:
        """The tasks with a paid reply that could not be kept."""
        return []


class _FileJournal(Journal):
    def __init__(self, path: Path, file: FileIO, spare: Spare) -> None:
        self._path, self._file, self._spare = path, file, spare
        # The length that the disk is known to have, and the lines that belong after it.
        self._synced, self._tail = file.seek(0, os.SEEK_END), bytearray()
        self._end_of_last_reply: dict[str, int] = {}
        self._failure: OSError | None = None
        self._syncing: asyncio.Task[None] | None = None

    @property
    def _length(self) -> int:
        return self._synced + len(self._tail)

    def append(self, event: Event) -> None:
        if isinstance(event, Started):
            self._renumber()
        line = encode({"event": type(event).__name__.lower(), **_fields(event)}).encode() + b"\n"
        if not self._length:
            line = HEADER + line
        self._tail += line
        if isinstance(event, Replied):
            self._end_of_last_reply[event.task] = self._length
        try:
            while line and not self._failure:
                line = line[self._file.write(line) :]
        except OSError as error:
            self._failure = error
        if self._failure:
            self._spare.keep(self._synced, bytes(self._tail))

    async def flush(self) -> None:
        needed = self._length
        # One fsync serves every task that is waiting for it.
        while self._synced < needed and not self._failure:
            self._syncing = self._syncing or asyncio.create_task(self._sync())
            await asyncio.shield(self._syncing)
        if self._failure:
            raise self._stopped(self._failure)

    @contextmanager
    def room_for(self, output_tokens: int) -> Iterator[None]:
        try:
            self._spare.hold(output_tokens)
        except OSError as error:
            raise self._stopped(error) from None
        try:
            yield
        finally:
            self._spare.release(output_tokens)

    def lost(self) -> list[str]:
        if not self._failure or self._catch_up():
            return []
        _, spared = self._spare.kept() or (0, b"")
        kept = max(self._synced + len(spared), self._file.seek(0, os.SEEK_END))
        return [task for task, end in self._end_of_last_reply.items() if end > kept]

    def close(self) -> None:
        if self._catch_up() or not self._failure:
            self._spare.remove()

    def _renumber(self) -> None:
        """Make an earlier release ask for an upgrade, where it would call the new lines damaged."""
        with suppress(OSError), self._path.open("r+b") as file:
            header = file.readline()
            if header != HEADER and len(header) == len(HEADER):
                file.seek(0)
                file.write(HEADER)

    def _stopped(self, error: OSError) -> RunStopped:
        return RunStopped(
            f"Cannot write the journal {self._path}: {error.strerror}. "
            "Nothing more was sent. Make room, then start again to go on."
        )

    def _catch_up(self) -> bool:
        """Whether the journal itself now has every line: room may have been made meanwhile."""
        try:
            _complete(self._file, self._synced, bytes(self._tail))
        except OSError:
            return False
        return True

    async def _sync(self) -> None:
        covered = len(self._tail)
        try:
            await asyncio.to_thread(os.fsync, self._file.fileno())
            self._synced += covered
            del self._tail[:covered]
        except OSError as error:
            self._failure = error
            self._spare.keep(self._synced, bytes(self._tail))
        finally:
            self._syncing = None


@contextmanager
def open_journal(path: Path | None) -> Iterator[Journal]:
    """The journal, locked, mended after a crash or a full disk, and ready for appending."""
    if path is None:
        yield Journal()
        return
    from filelock import FileLock, Timeout

    with ExitStack() as stack:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            file = stack.enter_context(FileIO(path, "a+"))
            stack.enter_context(FileLock(f"{path.resolve()}.lock", blocking=False))
            spare = Spare(path)
            if kept := spare.kept():
                _complete(file, *kept)
            _end_with_a_whole_line(file, whole_lines(path))
            spare.remove()
        except Timeout:
            raise ContractsError(f"Another run is writing the journal {path}.") from None
        except OSError as error:
            raise ContractsError(f"Cannot open the journal {path}: {error.strerror}.") from None
        sync_folder(path.parent)
        journal = _FileJournal(path, file, spare)
        stack.callback(journal.close)
        yield journal


def _complete(file: FileIO, offset: int, tail: bytes) -> None:
    """Append what the file lacks of the bytes that belong at that offset, unless it has others."""
    if offset > file.seek(0, os.SEEK_END):
        return
    file.seek(offset)
    if tail.startswith(written := file.readall()):
        rest = tail[len(written) :]
        while rest:
            rest = rest[file.write(rest) :]
        os.fsync(file.fileno())


def _end_with_a_whole_line(file: FileIO, lines: list[bytes]) -> None:
    if (length := sum(map(len, lines))) < file.seek(0, os.SEEK_END):
        file.truncate(length)
    if lines and not lines[-1].endswith(b"\n"):
        file.write(b"\n")


def sync_folder(folder: Path) -> None:
    """Make a new file's name survive a power cut. Windows and some network drives cannot."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
