"""Score a model's answers and explain each miss."""

from diagnose._attribution import REENTRY_PAIRS, attribute_miss
from diagnose._bootstrap import paired_bootstrap
from diagnose._categories import classify_miss
from diagnose._causes import rank_causes
from diagnose._diagnosis import diagnose_record
from diagnose._hits import hits
from diagnose._protocols import Evaluator, Household
from diagnose._record import Record, RecordError, read_record
from diagnose._scoring import score
from diagnose._unread import resolve_unread_output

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
