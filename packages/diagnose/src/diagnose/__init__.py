"""Score a model's answers and explain each miss."""

from diagnose._misses.categories import classify_miss
from diagnose._misses.causes import rank_causes
from diagnose._misses.diagnosis import diagnose_record
from diagnose._misses.unread import resolve_unread_output
from diagnose._protocols import Evaluator, Household
from diagnose._records.record import Record, RecordError, read_record
from diagnose._repairs.attribution import REENTRY_PAIRS, attribute_miss
from diagnose._scores.bootstrap import paired_bootstrap
from diagnose._scores.hits import hits
from diagnose._scores.scoring import score

__all__ = [
    "REENTRY_PAIRS",
    "Evaluator",
    "Household",
    "Record",
    "RecordError",
    "attribute_miss",
    "classify_miss",
    "diagnose_record",
    "hits",
    "paired_bootstrap",
    "rank_causes",
    "read_record",
    "resolve_unread_output",
    "score",
]
