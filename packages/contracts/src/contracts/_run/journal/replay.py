"""From a journal's events back to the state of a run."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from contracts._cards.card import ModelCard
from contracts._conversation.tasks import Limits, Task
from contracts._errors import ContractsError
from contracts._run.journal.asked import from_description, from_settings, settings_of, task_digest
from contracts._run.journal.events import (
    EDITION,
    Begun,
    Ended,
    Event,
    Failed,
    Replied,
    Sent,
    Started,
    TaskEvent,
    Withdrawn,
)
from contracts._run.journal.task_state import Progress, total_cost

_SIZES = ("output_budget", "output_ceiling")


class Replay:
    """Every task of a journal, brought to where its events left it.

    `tasks` stand in for those that the journal does not describe. Any other such task is `unknown`:
    only its cost is counted.
    """

    def __init__(self, events: Sequence[Event], tasks: Iterable[Task] = ()) -> None:
        from cattrs import BaseValidationError

        self.starts: list[Started] = []
        self.progress: dict[str, Progress] = {}

        self.unknown: set[str] = set()
        self._unknown_and_paid: set[str] = set()
        self._given = {task.id: task for task in tasks}
        self._costs: list[float | None] = []
        # The settings that paid outcomes were asked under, and whether a request has since been
        # refused that a smaller output budget might let through.
        self._held: dict[str, Any] = {}
        self._too_large = False
        self._judged_by_old_rules: dict[str, int] = {}
        for event in with_lost_requests(events):
            try:
                self._start(event) if isinstance(event, Started) else self._apply(event)
            except (ValueError, LookupError, TypeError, BaseValidationError):
                whose = repr(event.task) if isinstance(event, TaskEvent) else "a start"
                raise ContractsError(
                    f"The journal's lines for {whose} are missing, repeated or out of order. "
                    "Restore the file from a copy, or start in a new place."
                ) from None
        self._look_again()

    @property
    def spent_usd(self) -> float | None:
        """Over every start and task."""
        return total_cost(self._costs)

    def resume(self, card: ModelCard, limits: Limits) -> dict[str, Progress]:
        """The given tasks, ready to go on. Refuses what would mix two experiments."""
        self._refuse_other_settings(settings_of(card, limits))
        resumed = {}
        for name, task in self._given.items():
            progress = self.progress.get(name) or Progress(card, task, limits)
            is_paid = progress.has_replies or progress.stands
            if name in self._unknown_and_paid or (is_paid and progress.digest != task_digest(task)):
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

    def _start(self, event: Started) -> None:
        if event.edition == EDITION:
            self._look_again()
        self.starts.append(event)
        self._card, self._limits = from_settings(event.settings, event.record_fields.get("model"))

    def _look_again(self) -> None:
        for name in self._judged_by_old_rules.keys() & self.progress.keys():
            self.progress[name].look_again(self._judged_by_old_rules[name])
        self._judged_by_old_rules.clear()

    def _apply(self, event: TaskEvent) -> None:
        # The first release had no JSON mode.
        settings = {"json_mode": False} | self.starts[-1].settings
        if isinstance(event, Begun):
            self._begin(event)
        if isinstance(event, Replied | Failed):
            self._costs.append(event.cost_usd)
        if isinstance(event, Replied) and settings != self._held:
            self._held, self._too_large = settings, False
        if event.task in self.unknown:
            if isinstance(event, Replied):
                self._unknown_and_paid.add(event.task)
            return
        progress = self.progress[event.task]
        if isinstance(event, Ended):
            progress.apply(event)
            return
        progress.server = self.starts[-1].server
        if progress.card is not self._card:
            progress.go_on_with(self._card, self._limits)
        if (edition := self.starts[-1].edition) < EDITION:
            self._judged_by_old_rules[event.task] = edition
            if isinstance(event, Replied):
                progress.read_as_stored()
        if isinstance(event, Failed) and event.kind in ("context_overflow", "rejected"):
            self._too_large |= progress.attempts[-1].size_to_lower is not None
        progress.apply(event)
        self._too_large |= isinstance(event, Failed) and event.kind == "card_too_large"

    def _begin(self, event: Begun) -> None:
        task = self._given.get(event.task)
        if task is None or task_digest(task) != event.digest:
            task = from_description(event.task, event.asked) if event.asked else None
        self._unknown_and_paid.discard(event.task)
        if task is None:
            self.unknown.add(event.task)
            self.progress.pop(event.task, None)
            return
        self.unknown.discard(event.task)
        self.progress.setdefault(event.task, Progress(self._card, task, self._limits)).task = task


def with_lost_requests(events: Sequence[Event]) -> Iterator[Event]:
    """The events, with a failure for each request that was in flight when a start ended."""
    in_flight: dict[str, Sent] = {}
    for event in events:
        if isinstance(event, Started):
            yield from map(lost_in_flight, in_flight.values())
            in_flight.clear()
        elif isinstance(event, Replied | Failed | Withdrawn):
            in_flight.pop(event.task, None)
        elif event.task in in_flight:
            yield lost_in_flight(in_flight.pop(event.task))
        if isinstance(event, Sent):
            in_flight[event.task] = event
        yield event
    yield from map(lost_in_flight, in_flight.values())


def lost_in_flight(sent: Sent) -> Failed:
    message = "The run ended while this request was in flight."
    return Failed(
        task=sent.task, kind="lost", message=message, cost_usd=sent.worst_usd, unsettled=True
    )
