"""Where a task stands. Live events and a journal's events take the same path through here."""

import hashlib
import json
from collections.abc import Iterable

from contracts._cards.card import ModelCard
from contracts._conversation.machine import Conversation
from contracts._conversation.tasks import Limits, Task
from contracts._run.journal.events import (
    Begun,
    Calculated,
    Failed,
    Halted,
    Replied,
    Sent,
    TaskEvent,
    Withdrawn,
)

STANDING = frozenset(
    {"complete", "incomplete", "turn_limit", "truncated", "refused", "context_overflow"}
)


def task_digest(task: Task) -> str:
    asked = [
        task.prompt,
        task.notice,
        [[each.key, each.binary, each.description] for each in task.questions],
        [[tool.name, tool.description, tool.parameters] for tool in task.tools],
    ]
    return hashlib.sha256(json.dumps(asked, sort_keys=True, default=dict).encode()).hexdigest()


def total_cost(costs: Iterable[float | None]) -> float | None:
    """An unknown cost makes the total unknown, not smaller."""
    total = 0.0
    for cost in costs:
        if cost is None:
            return None
        total += cost
    return total


class Attempt:
    """One conversation, with what it cost and how long it took."""

    def __init__(self, conversation: Conversation) -> None:
        self.conversation = conversation
        self.replies: list[Replied] = []
        self.failures: list[Failed] = []
        self.tool_seconds: dict[tuple[int, int], float] = {}
        self.halt: Halted | None = None
        self.wall_seconds = 0.0
        self.rejections_of_this_request = 0

    @property
    def status(self) -> str | None:
        return self.conversation.status or (self.halt.status if self.halt else None)

    def apply(self, event: TaskEvent) -> None:
        self.wall_seconds += event.elapsed
        self.halt = None
        match event:
            case Replied():
                self.replies.append(event)
                self.rejections_of_this_request = 0
                self.conversation.receive(event.reply)
            case Calculated():
                self.tool_seconds[len(self.replies) - 1, event.position] = event.seconds
                self.conversation.receive_result(event.position, event.result)
            case Failed():
                self.failures.append(event)
                self.rejections_of_this_request += event.kind == "rejected"
                # These verdicts stand from this line on: a crash must not buy a second try.
                if event.kind == "refused" or event.kind == "context_overflow":
                    self.halt = Halted(task=event.task, status=event.kind, error=event.message)
            case Halted():
                self.halt = event
            case Sent() | Withdrawn():
                pass


class Progress:
    def __init__(self, card: ModelCard, task: Task, limits: Limits) -> None:
        self.card, self.task, self.limits = card, task, limits
        self.attempts: list[Attempt] = []
        # Of what the latest attempt was asked.
        self.digest: str | None = None

    @property
    def stands(self) -> bool:
        return bool(self.attempts) and self.attempts[-1].status in STANDING

    @property
    def has_replies(self) -> bool:
        return bool(self.attempts and self.attempts[-1].replies)

    def apply(self, event: TaskEvent) -> None:
        if isinstance(event, Begun):
            self.digest = event.digest
            self.attempts.append(Attempt(Conversation(self.card, self.task, self.limits)))
        else:
            self.attempts[-1].apply(event)
