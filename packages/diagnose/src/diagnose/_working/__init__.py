"""Marking an answer that was worked out by hand. Nothing else here is used from outside."""

from diagnose._working.figures import Figure, Marking, WorkedAnswer
from diagnose._working.findings import mark_answers
from diagnose._working.reading.worksheets import worksheet_lines

__all__ = ["Figure", "Marking", "WorkedAnswer", "mark_answers", "worksheet_lines"]
