"""A hash of the journal and of the records that a start wrote from it.

Replaying a journal takes ten times as long as reading its records. While the files
still have the hash in the last start's summary, the records are known to be the journal's, and
the replay is skipped. It tells of accidents and plain edits only:
`pilot verify` is what stands up to someone who writes the hash again.
"""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import attrs

from pilot._run.directory import RunDirectory
from pilot._run.manifest import read_stored


@attrs.frozen
class Seal:
    """The part of a run's summary that holds it."""

    files_sha256: str | None = None
    spent_usd: float | None = None


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_hash(directory: RunDirectory, records: Mapping[Path, str]) -> str:
    """`records` gives the hash of each record's file."""
    lines = [file_hash(directory.journal), *sorted(f"{p.name} {h}" for p, h in records.items())]
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()


def unbroken_seal(directory: RunDirectory) -> Seal | None:
    last = max(directory.path.glob("manifest-*.json"), default=None)
    summary = last and last.with_name(last.name.replace("manifest", "run-summary"))
    seal = read_stored(summary, Seal) if summary and summary.is_file() else None
    if not (seal and seal.files_sha256 and directory.has_journal):
        return None
    records = {path: file_hash(path) for path in directory.record_paths()}
    return seal if seal.files_sha256 == files_hash(directory, records) else None
