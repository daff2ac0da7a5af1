"""A run's records, read from its journal and held against the files in `households/`.

The journal's line that ends a conversation carries its whole record. A file is only a copy, which
anyone can edit, delete or restore from an old backup. Where the two disagree the journal's record
is used: leaving the household out would let an edit raise the score by removing a miss.
"""

import hashlib
import json
import os
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import attrs

from diagnose import _legacy
from diagnose._records.reading import load_json
from diagnose._records.record import STANDING, RecordError, RunError
from diagnose._wording import listed

Json = Mapping[str, Any]

_TASK_EVENT = re.compile(rb'\{"event": ?"(\w+)", ?"task": ?("(?:[^"\\]|\\.)*")')
_HEADER = re.compile(rb'\{"journal": ?"contracts", ?"format": ?(\d{1,9})')
_FORMAT = 2


@attrs.frozen(kw_only=True)
class TrueRecords:
    """The records to read, as files or as JSON. The other fields are those of `Run`."""

    sources: tuple[Path | Json, ...]
    digest: str
    edited: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()
    reopened: Mapping[str, str] = attrs.Factory(dict)


def true_records(
    folder: Path, replayed: Mapping[str, Json] | None, households: Collection[str] | None
) -> TrueRecords:
    """The journal's records, or those `replayed` from it. With no journal, the files."""
    # A copy from macOS leaves a `._` file beside each real one.
    found = [f for f in folder.glob("households/*.json") if not f.name.startswith("._")]
    found.sort(key=os.path.normcase)
    journal = folder / "journal.jsonl"
    if replayed is None and not (journal.is_file() and journal.stat().st_size):
        return TrueRecords(sources=tuple(found), digest=_digest(found, {}))
    # The files come first, since a run under way writes them after its journal.
    files = {unquote(path.stem): path for path in found}
    stored = {name: _read(path) for name, path in files.items()}
    lines = _last_lines(journal) if journal.is_file() else {}
    unchecked: list[str] = []
    if replayed is None:
        true, unchecked = _told(journal, lines, stored)
    else:
        true = dict(replayed)
        stored = {name: each for name, each in stored.items() if name in true or name not in lines}
    _require_newest(journal, true, stored)
    if households is not None:
        true = {name: record for name, record in true.items() if name in households}
        files = {name: path for name, path in files.items() if name in households}
    edited = {
        name: f"The record of {name} {difference}, so the journal's is used."
        for name, record in sorted(true.items())
        if (difference := _difference(stored.get(name), record))
    }
    return TrueRecords(
        sources=(*true.values(), *(files[name] for name in unchecked if name in files)),
        digest=_digest([*files.values()], {name: true[name] for name in edited}),
        edited=tuple(edited.values()),
        unchecked=tuple(name for name in unchecked if name in files),
        reopened={name: each["reopened"] for name, each in true.items() if "reopened" in each},
    )


def _read(path: Path) -> Json:
    """The file's content, which is empty if it is damaged."""
    with suppress(OSError, ValueError, RecursionError, RecordError):
        return load_json(path)
    return {}


def _last_lines(journal: Path) -> dict[str, dict[str, bytes]]:
    """By household, its last `begun` line, its last `ended` line, and the `last` of all."""
    lines: dict[str, dict[str, bytes]] = {}
    with journal.open("rb") as file:
        # Most lines are long replies, so none is parsed yet.
        for line in file:
            if (header := _HEADER.match(line)) and int(header[1]) > _FORMAT:
                raise RunError(
                    f"{journal} has format {int(header[1])}, and this release reads up to "
                    f"{_FORMAT}. Upgrade policybench-diagnose."
                )
            # A line with no end may have been torn by a crash.
            if (event := _TASK_EVENT.match(line)) and (line.endswith(b"\n") or _json(line)):
                own = lines.setdefault(_parsed(journal, b'{"id":%b}' % event[2])["id"], {})
                own["last"] = line
                if event[1] in (b"begun", b"ended"):
                    own[event[1].decode()] = line
    return lines


def _json(line: bytes) -> Json | None:
    with suppress(ValueError, RecursionError):
        if isinstance(content := json.loads(line), dict):
            return content
    return None


def _parsed(journal: Path, line: bytes) -> Json:
    if (content := _json(line)) is None:
        raise RunError(f"{journal} is damaged, at the line that begins {line[:60]!r}.")
    return content


def _told(
    journal: Path, lines: Mapping[str, Mapping[str, bytes]], stored: dict[str, Json]
) -> tuple[dict[str, Json], list[str]]:
    """The records that the journal gives, and the households whose files it cannot vouch for."""
    true: dict[str, Json] = {}
    unchecked = []
    for name, own in lines.items():
        if "ended" in own:
            true[name] = _parsed(journal, own["ended"]).get("record") or {}
        elif record := _legacy.record_of(_parsed(journal, own["last"]), stored):
            true[name] = record
        elif _legacy.states_no_outcome(_parsed(journal, own.get("begun", b"{}"))):
            unchecked.append(name)
            stored.pop(name, None)
    return true, unchecked


def _require_newest(journal: Path, true: Mapping[str, Json], stored: Mapping[str, Json]) -> None:
    lost = []
    for name, record in stored.items():
        if name in true:
            if _length(record) > _length(true[name]):
                lost.append(name)
        elif record.get("status") in STANDING and str(record.get("scenario_id")) not in true:
            lost.append(name)
    if lost:
        raise RunError(
            f"{journal} is older than the records beside it: it lacks the end of {listed(lost)}. "
            "Put the newest copy of the journal back."
        )


def _length(record: Json) -> list[int]:
    """How far a conversation has got. It only ever grows."""
    parts = (record.get(key) for key in ("prior_attempts", "turns", "failed_requests"))
    return [len(part) if isinstance(part, list) else 0 for part in parts]


def _difference(stored: Json | None, true: Json) -> str | None:
    # A conversation that waits is not scored, and may have moved on since its file was written.
    waits = not any(each.get("status") in STANDING for each in (true, stored or {}))
    if stored == true or waits or "reopened" in true:
        return None
    if not stored:
        return "is missing" if stored is None else "is damaged"
    checked = {"status": None, "predictions": None, **stored}
    fields = [key for key, value in checked.items() if not _says(true.get(key), value)]
    return f"differs from the journal in {listed(fields)}" if fields else None


def _says(true: object, stored: object) -> bool:
    """Whether the true value has all that is stored. Later releases add fields."""
    if isinstance(true, dict) and isinstance(stored, dict):
        return all(_says(true.get(key), value) for key, value in stored.items())
    if isinstance(true, list | tuple) and isinstance(stored, list):
        return len(true) == len(stored) and all(map(_says, true, stored))
    return true == stored


def _digest(files: list[Path], overruling: Mapping[str, Json]) -> str:
    # Stored diagnoses hold this hash, so the recipe for files that are true stays as it is.
    digest = hashlib.sha256()
    for path in filter(Path.is_file, files):
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    if overruling:
        digest.update(json.dumps(overruling).encode())
    return digest.hexdigest()
