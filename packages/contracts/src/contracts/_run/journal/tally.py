"""What a journal says of its starts, spend and endings, without replaying a conversation."""

from collections.abc import Mapping, Sequence
from typing import Any

from attrs import field, frozen

from contracts._run.journal.events import EDITION, FORMAT, Ended, Event, Failed, Replied, Started
from contracts._run.journal.replay import with_lost_requests
from contracts._run.journal.task_state import STANDING, total_cost


@frozen(kw_only=True)
class Tally:
    """A journal in brief. Its other fields are those of `JournalContents`.

    Attributes
    ----------
    standing
        The ids of the tasks whose last record in the journal is of the model's own outcome.
    is_current
        Whether the journal's records are as this release would make them. If not, it has to be
        replayed. The next start brings it up to date.
    """

    starts: int
    spent_usd: float | None
    budget_usd: float | None
    record_fields: Mapping[str, Any] = field(hash=False)
    standing: frozenset[str]
    is_current: bool


def tally_of(events: Sequence[Event]) -> Tally:
    starts = [event for event in events if isinstance(event, Started)]
    budgets = [start.budget_usd for start in starts if start.budget_usd is not None]
    paid = (event for event in with_lost_requests(events) if isinstance(event, Replied | Failed))
    statuses = {e.task: str(e.record.get("status")) for e in events if isinstance(e, Ended)}
    return Tally(
        starts=len(starts),
        spent_usd=total_cost(event.cost_usd for event in paid),
        budget_usd=budgets[-1] if budgets else None,
        record_fields=starts[-1].record_fields if starts else {},
        standing=frozenset(task for task, status in statuses.items() if status in STANDING),
        is_current=not starts or (starts[-1].format, starts[-1].edition) == (FORMAT, EDITION),
    )
