"""The files of one run, which may be a cell of a study."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from attrs import field, frozen

from contracts import _legacy
from contracts._directory.files import read_stored
from contracts._errors import ContractsError
from contracts._journal.reading import Tally, read_events, tally_of
from contracts._run.replay import JournalContents, read_journal

STUDY_FILE = "study.json"
_NAMED = 3
_ROUNDING_USD = 1e-6


@frozen(kw_only=True)
class Replayed:
    """A journal's conversations, held again, and the record of each by its task's id."""

    journal: JournalContents
    records: Mapping[str, dict[str, Any]] = field(hash=False)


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

    def last_manifest(self) -> dict[str, Any]:
        return next(reversed(self.stored_manifests().values()), {})

    def tally(self) -> Tally:
        return tally_of(read_events(self.journal) if self.has_journal else ())

    def replay(self) -> Replayed:
        """Rebuild every record from the replies in the journal, whichever release wrote it."""
        stored, manifest = self.stored_records(), self.last_manifest()
        journal = read_journal(
            self.journal,
            tasks=_legacy.tasks_of(stored.values(), manifest),
            record_fields=_legacy.record_fields_of(stored.values(), manifest),
        )
        stopped = (each for each in journal.unfinished if each.task_id in stored)
        records = {each.task_id: each.to_record() for each in (*journal.transcripts, *stopped)}
        return Replayed(journal=journal, records=records)

    def _stored(self, pattern: str) -> dict[Path, dict[str, Any]]:
        found = {path: read_stored(path) for path in sorted(self.path.glob(pattern))}
        return {path: content for path, content in found.items() if content}


class Traces:
    """What the files beside a journal show to have happened, and so the least that it must hold.

    Gather them before reading the journal, since a run under way writes its journal first.
    `listed_usd` is what a study's own file says that the run has cost.
    """

    def __init__(self, run: RunDirectory, listed_usd: float | None = None) -> None:
        self._journal = run.journal
        summaries = run._stored("run-summary-*.json").items()
        self._spent = {path.name: each.get("spent_usd") for path, each in summaries}
        self._spent[STUDY_FILE] = listed_usd
        starts = (each.get("start") for each in run.stored_manifests().values())
        self.starts = max((start for start in starts if isinstance(start, int)), default=0)

    def require_in(self, journal: Tally, lacking: Iterable[str] = ()) -> None:
        """Refuse a journal that is an older copy. `lacking` is what else it is known to lack."""
        missing, held = list(lacking), journal.spent_usd
        for source, spent in self._spent.items():
            if isinstance(spent, float) and held is not None and spent > held + _ROUNDING_USD:
                missing.append(f"some of the ${spent:,.4f} that {source} says were spent")
        if self.starts > journal.starts:
            missing.append(f"start {self.starts} of the run, which has a manifest")
        if missing:
            named = ", ".join(missing[:_NAMED])
            if len(missing) > _NAMED:
                named += f", and {len(missing) - _NAMED} more"
            state = "is older than the files beside it" if journal.starts else "is missing"
            raise ContractsError(
                f"{self._journal} {state}. That loses {named}. Going on would buy those replies "
                "again and forget their cost. Put the newest copy back."
            )


def read_record(path: Path) -> dict[str, Any]:
    with suppress(FileNotFoundError, ValueError, RecursionError):
        if isinstance(content := json.loads(path.read_bytes()), dict):
            return content
    return {}
