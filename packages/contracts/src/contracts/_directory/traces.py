"""Refuses a journal that is an older copy, since going on from it would forget what was spent.

Whether a record says what the journal does is for whoever scores it. Here it is only a trace of
replies that were paid for, as a manifest is of a start.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from contracts._directory.places import STUDY_FILE
from contracts._directory.run import RunDirectory
from contracts._errors import ContractsError
from contracts._journal.reading import Tally
from contracts._journal.transcript import record_of
from contracts._run.replay import JournalContents

_NAMED = 3
_ROUNDING_USD = 1e-6


class Traces:
    """What the files beside a journal show to have happened, and so the least that it must hold.

    Gather them before reading the journal, since a run under way writes its journal first.
    `listed_usd` is what a study's own file says that the run has cost.
    """

    def __init__(self, run: RunDirectory, listed_usd: float | None = None) -> None:
        self._journal = run.journal
        summaries = run.stored_summaries().items()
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


def replies_lost(
    journal: JournalContents, stored: Mapping[str, Mapping[str, Any]]
) -> Iterator[str]:
    """The replies that the stored records show, and the journal lacks."""
    held = {each.task_id: each for each in (*journal.transcripts, *journal.unfinished)}
    known = {*held, *journal.unknown}
    for name, record in stored.items():
        if name in held and _length(record) > _length(record_of(held[name])):
            yield f"the last replies for {name}"
        # A copy of a record under another name is no loss.
        if record and not {name, str(record.get("scenario_id"))} & known:
            yield f"the replies for {name}"


def _length(record: Mapping[str, Any]) -> list[int]:
    """How far a conversation has got. It only ever grows."""
    parts = (record.get(key) for key in ("prior_attempts", "turns", "failed_requests"))
    return [len(part) if isinstance(part, list) else 0 for part in parts]
