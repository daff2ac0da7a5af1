"""Households whose web searches may have found the references, which are published."""

from collections.abc import Sequence
from statistics import fmean

import attrs

from diagnose._records.record import Record
from diagnose._statistics.differences import Scores


@attrs.frozen(kw_only=True)
class Contamination:
    """What a run's web searches may have done to its score.

    `households` have a search that mentions the benchmark, or a source on a blocked domain.
    `unknown` are the others with a search whose sources the provider did not give. `score_without`
    is the score over the households that are neither, and None if there are none.
    """

    queries: int
    households: tuple[str, ...]
    unknown: tuple[str, ...]
    score_without: float | None


def contamination_of(records: Sequence[Record], scores: Scores) -> Contamination | None:
    """The contamination of these records, or None if the model made no search."""
    if not any(record.searches for record in records):
        return None
    flagged = {record.scenario_id for record in records if record.contaminated}
    unknown = {record.scenario_id for record in records if _has_unseen_search(record)} - flagged
    doubtful = flagged | unknown
    clean = [value for id, value in scores.items() if id not in doubtful]
    return Contamination(
        queries=sum(len(search.queries) for record in records for search in record.searches),
        households=tuple(sorted(flagged)),
        unknown=tuple(sorted(unknown)),
        score_without=fmean(clean) if clean else None,
    )


def _has_unseen_search(record: Record) -> bool:
    # Some providers give a turn's queries and its sources as separate entries.
    with_sources = {search.turn for search in record.searches if search.sources}
    return any(search.turn not in with_sources for search in record.searches)
