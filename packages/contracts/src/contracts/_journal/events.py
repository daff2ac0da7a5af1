"""The lines of a journal. Field names are part of the stored format."""

from typing import Any, Literal

from attrs import field, frozen, validators

from contracts._conversation.messages import ModelReply
from contracts._providers.faults import FaultKind

HaltStatus = Literal[
    "refused", "context_overflow", "provider_error", "budget_stop", "harness_error"
]
# The statuses that are the model's own doing.
STANDING = ("complete", "incomplete", "turn_limit", "truncated", "refused", "context_overflow")

# NaN fails this too. It would pass every test of the budget.
_AMOUNT = validators.optional(validators.ge(0))

FORMAT = 2
# Of the rules that say whose fault an outcome is. Verdicts of an earlier one are looked at again.
EDITION = 3


@frozen(kw_only=True)
class Started:
    """One start, with the settings that its replies depend on and the heading of its records."""

    time: float
    settings: dict[str, Any]
    budget_usd: float | None
    record_fields: dict[str, Any] = field(factory=dict)
    edition: int = 1
    # That of the lines which this start wrote.
    format: int = 1
    server: str | None = None


@frozen(kw_only=True)
class TaskEvent:
    task: str
    # Seconds since the task's previous event in this start; they add up to its wall time.
    elapsed: float = 0.0


@frozen(kw_only=True)
class Begun(TaskEvent):
    """A new conversation for the task. An earlier one becomes a prior attempt."""

    digest: str
    # The task itself, so that the journal needs nothing beside it. The first release left it out.
    asked: dict[str, Any] | None = None


@frozen(kw_only=True)
class Sent(TaskEvent):
    """Written before a request goes out. Until a later line settles it, it costs `worst_usd`."""

    time: float
    worst_usd: float | None = field(validator=_AMOUNT)

    def lost(self) -> "Failed":
        message = "The run ended while this request was in flight."
        return Failed(
            task=self.task, kind="lost", message=message, cost_usd=self.worst_usd, unsettled=True
        )


@frozen(kw_only=True)
class Replied(TaskEvent):
    reply: ModelReply
    cost_usd: float | None = field(validator=_AMOUNT)
    seconds: float


@frozen(kw_only=True)
class Failed(TaskEvent):
    kind: FaultKind
    message: str
    cost_usd: float | None = field(validator=_AMOUNT)
    unsettled: bool


@frozen(kw_only=True)
class Withdrawn(TaskEvent):
    """The request announced by `Sent` never went out."""


@frozen(kw_only=True)
class Calculated(TaskEvent):
    position: int
    result: dict[str, Any]
    seconds: float


@frozen(kw_only=True)
class Halted(TaskEvent):
    """The task ended for a reason outside its replies."""

    status: HaltStatus
    error: str


@frozen(kw_only=True)
class Ended(TaskEvent):
    """The task's whole record, for readers without this package. A replay works it out again."""

    record: dict[str, Any]


Event = Started | TaskEvent
EVENT_TYPES: dict[str, type[Event]] = {
    kind.__name__.lower(): kind
    for kind in (Started, Begun, Sent, Replied, Failed, Withdrawn, Calculated, Halted, Ended)
}
