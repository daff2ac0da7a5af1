"""A run's transcripts and spend, rebuilt from its journal with no request and no tool."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from attrs import field, frozen

from contracts._conversation.tasks import Task
from contracts._run.journal.file import read_events
from contracts._run.journal.replay import Replay
from contracts._run.journal.transcript import Transcript, transcript_of, transcript_so_far


@frozen(kw_only=True)
class JournalContents:
    """What a journal holds.

    Attributes
    ----------
    transcripts
        Of the tasks that have ended, in the order in which they began.
    unfinished
        Of the tasks that have begun and not ended, as far as they got, as ``harness_error``.
    unknown
        The ids of the tasks that could not be rebuilt: see `read_journal`.
    reopened
        By task id, why an outcome that an earlier release counted as the model's is not.
    spent_usd
        Over all starts and tasks; None if the model has no price.
    budget_usd
        That of the last start that had one.
    servers
        Those that have replied, as `server_of` names them.
    start_times
        When the run was started, each time, in seconds since 1970.
    settings
        The fields of the last start's card and limits that shape a reply.
    record_fields
        Those of the last start, with the model's name.
    """

    transcripts: tuple[Transcript, ...]
    unfinished: tuple[Transcript, ...]
    unknown: tuple[str, ...]
    reopened: Mapping[str, str] = field(hash=False)
    spent_usd: float | None
    budget_usd: float | None
    servers: tuple[str, ...]
    start_times: tuple[float, ...]
    settings: Mapping[str, Any] = field(hash=False)
    record_fields: Mapping[str, Any] = field(hash=False)

    @property
    def starts(self) -> int:
        return len(self.start_times)


def read_journal(
    path: str | os.PathLike[str],
    *,
    tasks: Iterable[Task] = (),
    record_fields: Mapping[str, Any] | None = None,
) -> JournalContents:
    """Hold a journal's conversations again, from the file alone. A run may be writing it.

    A journal of the first release holds only a hash of each task, and no record fields. Give those
    as `tasks` and `record_fields`; a task that is missing or has another hash is `unknown`.
    """
    return contents_of(Replay(read_events(Path(path)), tasks), record_fields or {})


def contents_of(replay: Replay, record_fields: Mapping[str, Any]) -> JournalContents:
    stored = replay.starts[-1].record_fields if replay.starts else {}
    ended, unfinished = [], []
    for progress in replay.progress.values():
        progress.record_fields = stored or record_fields
        if transcript := transcript_of(progress):
            ended.append(transcript)
        else:
            unfinished.append(transcript_so_far(progress))
    budgets = [start.budget_usd for start in replay.starts if start.budget_usd is not None]
    attempts = [progress.attempts[-1] for progress in replay.progress.values()]
    return JournalContents(
        transcripts=tuple(ended),
        unfinished=tuple(unfinished),
        unknown=tuple(sorted(replay.unknown)),
        reopened={
            name: progress.reopened
            for name, progress in replay.progress.items()
            if progress.reopened and not progress.stands
        },
        spent_usd=replay.spent_usd,
        budget_usd=budgets[-1] if budgets else None,
        servers=tuple(filter(None, dict.fromkeys(s for each in attempts for s in each.servers))),
        start_times=tuple(start.time for start in replay.starts),
        settings=replay.starts[-1].settings if replay.starts else {},
        record_fields=stored,
    )
