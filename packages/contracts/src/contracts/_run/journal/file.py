"""The journal file: JSON lines, only ever appended to, by one process at a time."""

import asyncio
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from io import FileIO
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attrs import asdict

from contracts._errors import ContractsError, RunStopped
from contracts._run.journal.events import EVENT_TYPES, FORMAT, Event, Replied, Started
from contracts._run.journal.spare import Spare

if TYPE_CHECKING:
    from cattrs import Converter

_HEADER = json.dumps({"journal": "contracts", "format": FORMAT}).encode() + b"\n"


def _fields(value: Any) -> dict[str, Any]:
    return dict(value) if isinstance(value, Mapping) else asdict(value, recurse=False)


_encode = json.JSONEncoder(separators=(",", ":"), default=_fields).encode


class Journal:
    """Keeps nothing: the journal of a run without a path."""

    def append(self, event: Event) -> None:
        """Hand the event to the operating system, so that killing the process cannot lose it."""

    async def flush(self) -> None:
        """Wait until the disk has every event. Raises `RunStopped` if it could not take one."""

    @contextmanager
    def room_for(self, output_tokens: int) -> Iterator[None]:
        """Hold disk space for one reply. Raises `RunStopped` if there is none."""
        yield

    def loss(self) -> str | None:
        """A sentence that names the paid replies which could not be kept, if there are any."""
        return None


class _FileJournal(Journal):
    def __init__(self, path: Path, file: FileIO, spare: Spare) -> None:
        self._path, self._file, self._spare = path, file, spare
        # The length that the disk is known to have, the lines since, and whose replies they hold.
        self._synced = file.seek(0, os.SEEK_END)
        self._unsynced: list[tuple[bytes, str | None]] = []
        self._failure: OSError | None = None
        self._appended = self._on_disk = 0
        self._syncing: asyncio.Task[None] | None = None

    def append(self, event: Event) -> None:
        if isinstance(event, Started):
            self._renumber()
        fields = {"event": type(event).__name__.lower(), **_fields(event)}
        line = _encode(fields).encode() + b"\n"
        if not (self._synced or self._appended):
            line = _HEADER + line
        self._unsynced.append((line, event.task if isinstance(event, Replied) else None))
        self._appended += 1
        try:
            while line and not self._failure:
                line = line[self._file.write(line) :]
        except OSError as error:
            self._failure = error
        if self._failure:
            self._spare.keep(self._synced, self._tail)

    async def flush(self) -> None:
        needed = self._appended
        # One fsync serves every task that is waiting for it.
        while self._on_disk < needed and not self._failure:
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

    def loss(self) -> str | None:
        if not self._failure or self._catch_up():
            return None
        _, spared = self._spare.kept() or (0, b"")
        kept = max(len(spared), self._file.seek(0, os.SEEK_END) - self._synced)
        ends = accumulate(len(line) for line, _ in self._unsynced)
        lines = zip(self._unsynced, ends, strict=True)
        if not (tasks := [task for (_, task), end in lines if task and end > kept]):
            return None
        return (
            f"Paid replies could not be kept, and will be bought again: {', '.join(tasks)}. "
            "Each counts against the budget at its worst case."
        )

    def close(self) -> None:
        if self._catch_up() or not self._failure:
            self._spare.remove()

    def _renumber(self) -> None:
        """Make an earlier release ask for an upgrade, where it would call the new lines damaged."""
        with suppress(OSError), self._path.open("r+b") as file:
            header = file.readline()
            if header != _HEADER and len(header) == len(_HEADER):
                file.seek(0)
                file.write(_HEADER)

    def _stopped(self, error: OSError) -> RunStopped:
        return RunStopped(
            f"Cannot write the journal {self._path}: {error.strerror}. "
            "Nothing more was sent. Make room, then start again to go on."
        )

    @property
    def _tail(self) -> bytes:
        return b"".join(line for line, _ in self._unsynced)

    def _catch_up(self) -> bool:
        """Whether the journal itself now has every line: room may have been made meanwhile."""
        try:
            _complete(self._file, self._synced, self._tail)
        except OSError:
            return False
        return True

    async def _sync(self) -> None:
        covered = len(self._unsynced)
        try:
            await asyncio.to_thread(os.fsync, self._file.fileno())
            self._on_disk += covered
            self._synced += sum(len(line) for line, _ in self._unsynced[:covered])
            del self._unsynced[:covered]
        except OSError as error:
            self._failure = error
            self._spare.keep(self._synced, self._tail)
        finally:
            self._syncing = None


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


@contextmanager
def open_journal(path: Path | None) -> Iterator[tuple[Journal, list[Event]]]:
    """The journal, locked and ready for appending, and the events already in it."""
    if path is None:
        yield Journal(), []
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
            events = _read_and_mend(path, file)
            spare.remove()
            if not events:
                _sync_folder(path.parent)
        except Timeout:
            raise ContractsError(f"Another run is writing the journal {path}.") from None
        except OSError as error:
            raise ContractsError(f"Cannot open the journal {path}: {error.strerror}.") from None
        journal = _FileJournal(path, file, spare)
        stack.callback(journal.close)
        yield journal, events


def _sync_folder(folder: Path) -> None:
    """A new file survives a power cut only once its folder is synced. Windows cannot do that."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def read_events(path: Path) -> list[Event]:
    """The events so far. It takes no lock and changes nothing, so a run may be under way."""
    try:
        return _read(path)[0]
    except OSError as error:
        raise ContractsError(f"Cannot open the journal {path}: {error.strerror}.") from None


def _read_and_mend(path: Path, file: FileIO) -> list[Event]:
    events, length = _read(path)
    if length < file.seek(0, os.SEEK_END):
        file.truncate(length)
    if length:
        file.seek(length - 1)
        if file.read(1) != b"\n":
            file.write(b"\n")
    return events


def _read(path: Path) -> tuple[list[Event], int]:
    """The events, and the bytes that hold them.

    A last line without its end was torn by a crash. Nothing acted on it, so it can go.
    """
    events: list[Event] = []
    length, has_header = 0, False
    with path.open("rb") as lines:
        for number, line in enumerate(lines, start=1):
            if _is_torn(line) and (has_header or _HEADER.startswith(line.rstrip(b"\0"))):
                break
            if line.strip() and has_header:
                events.append(_event(line, f"Line {number} of the journal {path}"))
            elif line.strip():
                _check_header(line, path)
                has_header = True
            length += len(line)
    return events, length if has_header else 0


def _is_torn(line: bytes) -> bool:
    if line.endswith(b"\n"):
        return False
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return True
    return False


def _check_header(line: bytes, path: Path) -> None:
    header = None
    with suppress(ValueError, RecursionError):
        header = json.loads(line)
    match header:
        case {"journal": "contracts", "format": int(version)}:
            if version > FORMAT:
                raise ContractsError(
                    f"The journal {path} has format {version}, and this release reads up to "
                    f"{FORMAT}. Upgrade to go on with it."
                )
        case _:
            raise ContractsError(f"{path} is not a journal in UTF-8. It was left as it is.")


def _event(line: bytes, where: str) -> Event:
    from cattrs import BaseValidationError

    try:
        fields = json.loads(line)
        event: Event = _converter().structure(fields, EVENT_TYPES[fields["event"]])
    except (ValueError, LookupError, TypeError, RecursionError, BaseValidationError):
        raise ContractsError(
            f"{where} is damaged, so what was said and spent is unknown. "
            "Restore the file from a copy, or start in a new place."
        ) from None
    return event


@cache
def _converter() -> "Converter":
    from cattrs import Converter

    return Converter()
