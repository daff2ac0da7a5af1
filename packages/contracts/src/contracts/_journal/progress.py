"""Where a task stands. Live events and a journal's events take the same path through here."""

from contracts._cards.card import ModelCard
from contracts._conversation.machine import Conversation
from contracts._conversation.parts import parts_of
from contracts._conversation.tasks import Limits, Task
from contracts._journal.events import (
    STANDING,
    Begun,
    Calculated,
    Failed,
    Halted,
    Replied,
    TaskEvent,
)


class Attempt:
    """One conversation for each part of a task, in turn, with their cost and how long they took.

    Most tasks have one part. However the model ends a part, the next is asked all the same.
    """

    def __init__(self, card: ModelCard, task: Task, limits: Limits) -> None:
        self.parts: list[Conversation] = []
        self.replies: list[Replied] = []
        self.ask_under(card, task, limits)
        # Which server gave each reply, where the journal says.
        self.servers: list[str | None] = []
        self.failures: list[Failed] = []
        self.tool_seconds: dict[tuple[int, int], float] = {}
        self.halt: Halted | None = None
        self.wall_seconds = 0.0
        self.rejections_of_this_request = 0
        # Its replies cannot be scored or built on, so the task has to begin again.
        self.is_void = False

    def ask_under(self, card: ModelCard, task: Task, limits: Limits) -> None:
        """Go on under a later start's card. Until the first outcome, anything may differ."""
        self._card = card
        if self.parts and self.is_paid:
            self.conversation.change_output_budget(card)
            return
        self._limits = limits
        first, *self._later = parts_of(card, task)
        self.parts = [Conversation(card, first, limits)]

    @property
    def conversation(self) -> Conversation:
        """That of the part which is being asked, or of the last."""
        return self.parts[-1]

    @property
    def is_paid(self) -> bool:
        return bool(self.replies) or len(self.parts) > 1

    @property
    def is_in_parts(self) -> bool:
        return len(self.parts) > 1 or bool(self._later)

    @property
    def status(self) -> str | None:
        if self.is_void:
            return "provider_error"
        if self.conversation.status:
            return next((c.status for c in self.parts if c.status != "complete"), "complete")
        return self.halt.status if self.halt else None

    @property
    def size_to_lower(self) -> str | None:
        """The card's field that is to blame if the next request does not fit the model's window.

        A model can overflow its window only with what it has said. A first request holds none of
        that, and a repeat at the ceiling differs from one that fitted only by the card's ceiling.
        """
        turns = self.conversation.turns
        if turns and turns[-1].discarded:
            return "output_ceiling"
        return None if self.conversation.has_spoken else "output_budget"

    def apply(self, event: TaskEvent, server: str | None) -> None:
        self.wall_seconds += event.elapsed
        self.halt = None
        match event:
            case Replied():
                self.replies.append(event)
                self.servers.append(server)
                self.rejections_of_this_request = 0
                self.conversation.receive(event.reply)
            case Calculated():
                self.tool_seconds[len(self.replies) - 1, event.position] = event.seconds
                self.conversation.receive_result(event.position, event.result)
            case Failed():
                self.failures.append(event)
                self.rejections_of_this_request += event.kind == "rejected"
                # These verdicts stand from this line on: a crash must not buy a second try.
                if event.kind == "context_overflow" and self.size_to_lower:
                    error = f"{event.message} Lower {self.size_to_lower} on the card."
                    self.halt = Halted(task=event.task, status="provider_error", error=error)
                elif event.kind == "refused" or event.kind == "context_overflow":
                    if self.is_in_parts:
                        self.conversation.status = event.kind
                    else:
                        self.halt = Halted(task=event.task, status=event.kind, error=event.message)
            case Halted():
                self.halt = event
        if self.conversation.status and self._later:
            self.rejections_of_this_request = 0
            self.parts.append(Conversation(self._card, self._later.pop(0), self._limits))


class Progress:
    """A task's attempts. Only the last one can go on."""

    def __init__(self, card: ModelCard, task: Task, limits: Limits) -> None:
        self.card, self.task, self.limits = card, task, limits
        self.attempts: list[Attempt] = []
        # Of what the latest attempt was asked.
        self.digest: str | None = None
        # Why an outcome that an earlier release laid to the model was not its doing.
        self.reopened: str | None = None

    @property
    def attempt(self) -> Attempt:
        return self.attempts[-1]

    @property
    def status(self) -> str | None:
        """How the task ended; None while it has not."""
        return self.attempt.status if self.attempts else None

    @property
    def stands(self) -> bool:
        return self.status in STANDING

    @property
    def has_replies(self) -> bool:
        return bool(self.attempts) and self.attempt.is_paid and not self.attempt.is_void

    def go_on_with(self, card: ModelCard, limits: Limits) -> None:
        """Later turns are asked under a later start's card, which may have been corrected."""
        self.card, self.limits = card, limits
        if self.attempts and not self.attempt.is_void:
            self.attempt.ask_under(card, self.task, limits)

    def apply(self, event: TaskEvent, server: str | None) -> None:
        if isinstance(event, Begun):
            self.digest = event.digest
            self.attempts.append(Attempt(self.card, self.task, self.limits))
        else:
            self.attempt.apply(event, server)
