"""From a journal's events back to the state of a run, with no request and no tool."""

import os
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from attrs import asdict, field, frozen

from contracts import _legacy
from contracts._cards.card import ModelCard
from contracts._conversation.tasks import Limits, Task
from contracts._errors import ContractsError
from contracts._journal.asked import from_description, from_settings, settings_of, task_digest
from contracts._journal.events import EDITION, Begun, Ended, Event, Failed, Replied, Started
from contracts._journal.progress import Progress
from contracts._journal.reading import Tally, read_events, tally_of, with_lost_requests
from contracts._journal.transcript import Transcript, transcript_of

_SIZES = ("output_budget", "output_ceiling")


@frozen(kw_only=True)
class JournalContents(Tally):
    """What a journal holds: its `Tally`, and its conversations as a replay gives them.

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
    servers
        Those that have replied, as `server_of` names them.
    """

    transcripts: tuple[Transcript, ...]
    unfinished: tuple[Transcript, ...]
    unknown: tuple[str, ...]
    reopened: Mapping[str, str] = field(hash=False)
    servers: tuple[str, ...]

    @cached_property
    def records(self) -> dict[str, dict[str, Any]]:
        """By task id, the records of the `transcripts` and of the `unfinished`."""
        return {each.task_id: each.to_record() for each in (*self.transcripts, *self.unfinished)}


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
    return Replay(read_events(Path(path)), tasks).contents(record_fields or {})


class Replay:
    """Every task of a journal, brought to where its events left it.

    `tasks` stand in for those that the journal does not describe. Any other such task is unknown:
    only its cost is counted.
    """

    def __init__(self, events: Iterable[Event], tasks: Iterable[Task] = ()) -> None:
        self.progress: dict[str, Progress] = {}
        self._given = given = {task.id: task for task in tasks}
        self._digest_of = cache(lambda name: task_digest(given[name]))
        # The unknown tasks, each with whether it has had a reply.
        self._unknown: dict[str, bool] = {}
        # The settings that paid outcomes were asked under, and whether a request has since been
        # refused that a smaller output budget might let through.
        self._held: dict[str, Any] = {}
        self._too_large = False
        self._judged_by_old_rules: dict[str, int] = {}
        self._start: Started | None = None
        self._tally = tally_of(map(self._applied, with_lost_requests(events)))
        self._look_again()

    def contents(self, record_fields: Mapping[str, Any]) -> JournalContents:
        """What the journal holds. `record_fields` head the records if it has none of its own."""
        heading, tasks = self._tally.record_fields or record_fields, self.progress.values()
        servers = (server for each in tasks for server in each.attempt.servers if server)
        return JournalContents(
            **asdict(self._tally, recurse=False),
            transcripts=tuple(transcript_of(each, heading) for each in tasks if each.status),
            unfinished=tuple(transcript_of(each, heading) for each in tasks if not each.status),
            unknown=tuple(sorted(self._unknown)),
            reopened={e.task.id: e.reopened for e in tasks if e.reopened and not e.stands},
            servers=tuple(dict.fromkeys(servers)),
        )

    def resume(self, card: ModelCard, limits: Limits) -> dict[str, Progress]:
        """The given tasks, ready to go on. Refuses what would mix two experiments."""
        self._refuse_other_settings(settings_of(card, limits))
        resumed = {}
        for name, task in self._given.items():
            progress = self.progress.get(name) or Progress(card, task, limits)
            is_paid = progress.has_replies or progress.stands
            if self._unknown.get(name) or (is_paid and progress.digest != self._digest_of(name)):
                raise ContractsError(
                    f"The journal holds replies for {name!r} to another prompt, notice, questions "
                    "or tools. Go back to those, or start in a new place."
                )
            progress.task = task
            if not progress.stands:
                progress.go_on_with(card, limits)
            resumed[name] = progress
        return resumed

    def _refuse_other_settings(self, settings: dict[str, Any]) -> None:
        """Until the first reply a card may be put right, and after it an output size lowered."""
        if not self._held:
            return
        changed = [
            name
            for name in self._held | settings
            if (held := self._held.get(name)) != settings.get(name)
            and not (name in _SIZES and self._too_large and settings[name] < held)
        ]
        if changed:
            raise ContractsError(
                f"The journal holds replies from a run with another {', '.join(changed)}. "
                "Go back to those settings, or start in a new place."
            )

    def _look_again(self) -> None:
        for name in self._judged_by_old_rules.keys() & self.progress.keys():
            _legacy.look_again(self.progress[name], self._judged_by_old_rules[name])
        self._judged_by_old_rules.clear()

    def _applied(self, event: Event) -> Event:
        try:
            self._apply(event)
        except (ValueError, LookupError, TypeError, ExceptionGroup):
            whose = "a start" if isinstance(event, Started) else repr(event.task)
            raise ContractsError(
                f"The journal's lines for {whose} are missing, repeated or out of order. "
                "Restore the file from a copy, or start in a new place."
            ) from None
        return event

    def _apply(self, event: Event) -> None:
        if isinstance(event, Started):
            if event.edition == EDITION:
                self._look_again()
            self._start, self._settings = event, _legacy.USUAL_SETTINGS | event.settings
            model = event.record_fields.get("model")
            self._card, self._limits = from_settings(event.settings, model)
            return
        if (start := self._start) is None:
            raise ValueError("a task's line before any start")
        if isinstance(event, Begun):
            self._begin(event)
        if isinstance(event, Replied) and self._settings != self._held:
            self._held, self._too_large = self._settings, False
        if event.task in self._unknown:
            self._unknown[event.task] |= isinstance(event, Replied)
            return
        progress = self.progress[event.task]
        if isinstance(event, Ended):
            return
        if progress.card is not self._card:
            progress.go_on_with(self._card, self._limits)
        if start.edition < EDITION:
            self._judged_by_old_rules[event.task] = start.edition
            if isinstance(event, Replied):
                _legacy.read_as_stored(progress)
        if isinstance(event, Failed) and event.kind in ("context_overflow", "rejected"):
            self._too_large |= progress.attempt.size_to_lower is not None
        progress.apply(event, start.server)
        self._too_large |= isinstance(event, Failed) and event.kind == "card_too_large"

    def _begin(self, event: Begun) -> None:
        task = self._given.get(event.task)
        if task is None or self._digest_of(event.task) != event.digest:
            task = from_description(event.task, event.asked) if event.asked else None
        if task is None:
            self._unknown[event.task] = False
            self.progress.pop(event.task, None)
            return
        self._unknown.pop(event.task, None)
        self.progress.setdefault(event.task, Progress(self._card, task, self._limits)).task = task
