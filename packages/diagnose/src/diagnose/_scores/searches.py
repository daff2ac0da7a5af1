"""Households whose web searches may have found the references, which are published."""

from collections.abc import Sequence
from statistics import fmean

import attrs

from diagnose._records.record import Record
from diagnose._scores.scoring import Score


@attrs.frozen(kw_only=True)
class Contamination:
    """`households` are those with a search that mentions the benchmark, in a query or a source.

    `score_without` is the score over the other households, and None if there are none.
    """

    queries: int
    households: tuple[str, ...]
    score_without: float | None


def contamination_of(records: Sequence[Record], score: Score) -> Contamination | None:
    """None if the model made no search."""
    searches = [(record.scenario_id, search) for record in records for search in record.searches]
    if not searches:
        return None
    flagged = {id for id, search in searches if search.mentions_benchmark}
    clean = [value for id, value in score.households.items() if id not in flagged]
    return Contamination(
        queries=sum(len(search.queries) for _, search in searches),
        households=tuple(sorted(flagged)),
        score_without=fmean(clean) if clean else None,
    )
