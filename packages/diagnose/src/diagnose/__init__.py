"""Score a model's answers and explain each miss."""

from diagnose._bootstrap import paired_bootstrap
from diagnose._hits import hits
from diagnose._record import Record, RecordError, read_record
from diagnose._scoring import score

__all__ = [
    "Record",
    "RecordError",
    "hits",
    "paired_bootstrap",
    "read_record",
    "score",
]
