"""From a journal's events back to the state of a run."""

from collections.abc import Iterator, Sequence
from typing import Any

from attrs import frozen

from contracts._cards.card import ModelCard
from contracts._conversation.tasks import Limits, Task
from contracts._errors import ContractsError
from contracts._providers.common import as_text, load
from contracts._run.journal.events import (
    Event,
    Failed,
    Replied,
    Sent,
    Started,
    TaskEvent,
    Withdrawn,
)
from contracts._run.journal.task_state import Progress, task_digest, total_cost


@frozen
class Resumed:
    progress: dict[str, Progress]
    # Over every task in the journal, asked for this time or not.
    spent_usd: float | None


def settings_of(card: ModelCard, limits: Limits) -> dict[str, Any]:
    """What shapes a reply. The address, key, timeout, prices and `store` may change freely."""
    of_card = ("api", "model_id", "contract", "output_budget", "output_ceiling", "system")
    of_limits = ("calculation_turns", "calculations_per_turn", "turns", "repair_rounds")
    return {
        **{name: getattr(card, name) for name in of_card},
        **{name: getattr(limits, name) for name in of_limits},
        "extra": load(as_text(dict(card.extra))),
    }


def resume(
    events: Sequence[Event], card: ModelCard, tasks: Sequence[Task], limits: Limits
) -> Resumed:
    _refuse_other_settings(events, settings_of(card, limits))
    progress = {task.id: Progress(card, task, limits) for task in tasks}
    costs: list[float | None] = []
    for event in _with_lost_requests(events):
        if isinstance(event, Replied | Failed):
            costs.append(event.cost_usd)
        if event.task not in progress:
            continue
        state = progress[event.task]
        if isinstance(event, Replied) and state.attempts and not state.has_replies:
            _refuse_other_task(state)
        try:
            state.apply(event)
        except (ValueError, IndexError):
            raise ContractsError(
                f"The journal's lines for {event.task!r} are missing, repeated or out of order, so "
                "nothing was sent. Restore the file from a copy, or start in a new place."
            ) from None
    for state in progress.values():
        if state.stands and not state.has_replies:
            _refuse_other_task(state)
    return Resumed(progress, total_cost(costs))


def _with_lost_requests(events: Sequence[Event]) -> Iterator[TaskEvent]:
    """The tasks' events, with a failure for each request that was in flight when a start ended."""
    in_flight: dict[str, Sent] = {}
    for event in events:
        if isinstance(event, Started):
            yield from map(lost_in_flight, in_flight.values())
            in_flight.clear()
            continue
        if isinstance(event, Replied | Failed | Withdrawn):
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


def _refuse_other_settings(events: Sequence[Event], settings: dict[str, Any]) -> None:
    """Until the first reply a card may still be put right."""
    earlier: dict[str, Any] = {}
    for event in events:
        if isinstance(event, Started):
            earlier = event.settings
        elif isinstance(event, Replied):
            if changed := [name for name in earlier if earlier[name] != settings.get(name)]:
                raise ContractsError(
                    f"The journal holds replies from a run with another {', '.join(changed)}. "
                    "Go back to those settings, or start in a new place."
                )
            return


def _refuse_other_task(state: Progress) -> None:
    if state.digest != task_digest(state.task):
        raise ContractsError(
            f"The journal holds replies for {state.task.id!r} to another prompt, notice, questions "
            "or tools. Go back to those, or start in a new place."
        )
