"""The files of one run, which may be a cell of a study."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from attrs import evolve, field, frozen

from contracts import _legacy
from contracts._directory.files import read_stored
from contracts._journal.reading import Tally, read_events, tally_of
from contracts._run.replay import JournalContents, read_journal


@frozen
class RunDirectory:
    """One model's journal, with a record for each task and a manifest and summary for each start.

    The journal is the source of all the rest. Nothing here writes or locks.
    """

    path: Path = field(converter=Path)

    @property
    def journal(self) -> Path:
        return self.path / "journal.jsonl"

    @property
    def has_journal(self) -> bool:
        return self.journal.is_file() and self.journal.stat().st_size > 0

    def record_path(self, task_id: str) -> Path:
        return self.path / "households" / f"{quote(task_id, safe='')}.json"

    def record_paths(self) -> list[Path]:
        found = (self.path / "households").glob("*.json")
        # A copy from macOS leaves a `._` file beside each real one.
        return sorted(path for path in found if not path.name.startswith("._"))

    def stored_records(self) -> dict[str, dict[str, Any]]:
        """The record files as they are, by task id. A damaged one is empty."""
        return {unquote(path.stem): read_record(path) for path in self.record_paths()}

    def stored_manifests(self) -> dict[Path, dict[str, Any]]:
        """One for each start, oldest first."""
        return self._stored("manifest-*.json")

    def stored_summaries(self) -> dict[Path, dict[str, Any]]:
        return self._stored("run-summary-*.json")

    def last_manifest(self) -> dict[str, Any]:
        return next(reversed(self.stored_manifests().values()), {})

    def tally(self) -> Tally:
        return tally_of(read_events(self.journal) if self.has_journal else ())

    def replay(self) -> JournalContents:
        """Rebuild every record from the replies in the journal, whichever release wrote it.

        Of the unfinished tasks, only those that have a record file are given.
        """
        stored, manifest = self.stored_records(), self.last_manifest()
        journal = read_journal(
            self.journal,
            tasks=_legacy.tasks_of(stored.values(), manifest),
            record_fields=_legacy.record_fields_of(stored.values(), manifest),
        )
        stopped = tuple(each for each in journal.unfinished if each.task_id in stored)
        return evolve(journal, unfinished=stopped)

    def _stored(self, pattern: str) -> dict[Path, dict[str, Any]]:
        found = {path: read_stored(path) for path in sorted(self.path.glob(pattern))}
        return {path: content for path, content in found.items() if content}


def read_record(path: Path) -> dict[str, Any]:
    with suppress(FileNotFoundError, ValueError, RecursionError):
        if isinstance(content := json.loads(path.read_bytes()), dict):
            return content
    return {}
