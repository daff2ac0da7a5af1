"""A run's records as its journal has them. The files in `households/` are only copies."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import attrs

from contracts import ContractsError, JournalContents, Question, Task, Tool, read_journal
from pilot._errors import UsageError
from pilot._run.directory import RunDirectory
from pilot._run.manifest import Manifest

Json = dict[str, Any]

_WAITING = ("provider_error", "budget_stop", "harness_error")
_NAMED = 3
_ROUNDING_USD = 1e-6


@attrs.frozen(kw_only=True)
class TrueRecords:
    """All by household.

    `differing` has a sentence for each file that is missing, damaged or not what the journal
    says. `reopened` has one for each outcome that an earlier release wrongly laid to the model.
    """

    records: Mapping[str, Json]
    differing: Mapping[str, str]
    reopened: Mapping[str, str]
    journal: JournalContents


def true_records(directory: RunDirectory) -> TrueRecords:
    """Rebuild the records of a directory that has a journal, without the engine or a board."""
    stored = StoredFiles(directory)
    manifest = stored.manifests[-1] if stored.manifests else None
    journal = read_journal(
        directory.journal,
        tasks=_tasks_as_first_released(stored.records.values(), manifest),
        record_fields=_heading(stored.records.values(), manifest),
    )
    stored.require_in(journal)
    records = {each.task_id: each.to_record() for each in journal.transcripts}
    records |= {
        each.task_id: each.to_record()
        for each in journal.unfinished
        if directory.record_path(each.task_id) in stored.records
    }
    differing = {
        name: f"{directory.record_path(name)} {difference}, so the journal's record is used."
        for name, record in records.items()
        if record["status"] != "harness_error" and name not in journal.reopened
        if (difference := stored.difference(name, record))
    }
    differing |= {
        name: f"{directory.record_path(name)} is missing or is not what the journal asked, so it "
        "is left out. The run's own command writes it again, and sends nothing for it."
        for name in journal.unknown
    }
    return TrueRecords(
        records=records, differing=differing, reopened=journal.reopened, journal=journal
    )


class StoredFiles:
    """What lies beside a journal. Read it first: a run under way writes its journal first."""

    def __init__(self, directory: RunDirectory) -> None:
        self._directory = directory
        self.manifests = directory.manifests()
        self.records = {path: _read(path) for path in directory.record_paths()}
        self._summaries = {path: _read(path) for path in directory.summary_paths()}

    def difference(self, name: str, record: Json) -> str | None:
        stored = self.records.get(self._directory.record_path(name))
        if not stored:
            return "is missing" if stored is None else "is damaged"
        checked = {"status": None, "predictions": None} | stored
        fields = [key for key, value in checked.items() if not _says(record.get(key), value)]
        return f"differs from the journal in {', '.join(fields)}" if fields else None

    def require_in(self, journal: JournalContents) -> None:
        """Refuse a journal that knows less than the files beside it: it is an older copy."""
        if missing := list(self._missing_from(journal)):
            more = f", and {len(missing) - _NAMED} more" if len(missing) > _NAMED else ""
            raise UsageError(
                f"{self._directory.journal} is older than the files beside it. It is missing "
                f"{', '.join(missing[:_NAMED])}{more}. Going on would buy those replies again and "
                "forget their cost. Put the newest copy of the journal back."
            )

    def _missing_from(self, journal: JournalContents) -> Iterator[str]:
        unfinished = {each.task_id for each in journal.unfinished} - journal.reopened.keys()
        held = {each.task_id: each for each in (*journal.transcripts, *journal.unfinished)}
        for path, stored in self.records.items():
            name = self._directory.scenario_of(path)
            if not stored or name in journal.unknown:
                continue
            if name not in held:
                if stored.get("scenario_id") not in held:
                    yield f"the replies for {name}"
            elif _length(stored) > _length(held[name].to_record()) or (
                name in unfinished and stored.get("status") not in _WAITING
            ):
                yield f"the last replies for {name}"
        for path, summary in self._summaries.items():
            spent = summary.get("spent_usd")
            if isinstance(spent, float) and spent > (journal.spent_usd or 0) + _ROUNDING_USD:
                yield f"some of the ${spent:,.4f} that {path.name} says were spent"
        latest = max((each.start or 0 for each in self.manifests), default=0)
        if latest > journal.starts:
            yield f"start {latest} of the run, which has a manifest"


def _read(path: Path) -> Json:
    """Empty if the file is damaged."""
    with suppress(ValueError, RecursionError):
        if isinstance(content := json.loads(path.read_bytes()), dict):
            return content
    return {}


def _length(record: Json) -> list[int]:
    """How far a record has got. It only ever grows."""
    parts = (record.get(key) for key in ("prior_attempts", "turns", "failed_requests"))
    return [len(part) if isinstance(part, list) else 0 for part in parts]


def _says(true: object, stored: object) -> bool:
    """Whether the true value has all that is stored. Later releases add fields."""
    if isinstance(true, dict) and isinstance(stored, dict):
        return all(_says(true.get(key), value) for key, value in stored.items())
    if isinstance(true, list | tuple) and isinstance(stored, list):
        return len(true) == len(stored) and all(map(_says, true, stored))
    return true == stored


def _heading(records: Iterable[Json], manifest: Manifest | None) -> Json:
    """The record fields of a journal that does not hold its own."""
    source = attrs.asdict(manifest) if manifest else next(filter(None, records), {})
    names = ("model", "arm", "label", "simulated", "prompt_source")
    return {name: source[name] for name in names if name in source}


def _tasks_as_first_released(records: Iterable[Json], manifest: Manifest | None) -> Iterator[Task]:
    """The first release's journal has only a hash of each task, by which these are checked."""

    async def never_run(_: str) -> Json:
        raise NotImplementedError

    for record in records:
        with suppress(LookupError, TypeError, AttributeError, ContractsError):
            prompt, notice = record["messages"][0]["content"], ""
            if record["tool_notice_sha256"]:
                prompt, _, notice = prompt.rpartition("\n\n")
            # In that release an output was a yes or a no just when its name ended so.
            questions = [Question(key, key.endswith("_eligible")) for key in record["variables"]]
            tools = [Tool(run=never_run, **tool) for tool in (manifest.tools if manifest else ())]
            yield Task(record["scenario_id"], prompt, questions, tools, notice)
