"""Tables, figures and pages of results.

Tables need nothing more than `diagnose`. Pages need jinja2 and drawings matplotlib, which come
with `policybench-diagnose[report]` and are imported only when they are used.
"""

from diagnose._text import plain
from diagnose.report import cells, wording
from diagnose.report._charts.chart import Chart
from diagnose.report._charts.series import Point, Series
from diagnose.report._checking.departures import Departures
from diagnose.report._checking.values import Mismatch, mismatches, read_values
from diagnose.report._comparison.findings import Findings, SharedCause, findings_of
from diagnose.report._comparison.page import comparison_page
from diagnose.report._comparison.power import power_screen
from diagnose.report._comparison.screens import comparison_screen, model_scores_screen
from diagnose.report._pages.page import Item, Page, Section, Tile
from diagnose.report._run.page import run_report
from diagnose.report._run.screens import diagnosis_screen, score_screen
from diagnose.report._run.transcript import conversation_json, conversation_screen
from diagnose.report._tables.markdown import markdown_text
from diagnose.report._tables.table import Table
from diagnose.report._writing import (
    ALL_MODELS,
    REPORT,
    Diagnoser,
    Reports,
    RunLink,
    write_comparison,
    write_report,
    write_reports,
)
from diagnose.report.cells import Cell

__all__ = [
    "ALL_MODELS",
    "REPORT",
    "Cell",
    "Chart",
    "Departures",
    "Diagnoser",
    "Findings",
    "Item",
    "Mismatch",
    "Page",
    "Point",
    "Reports",
    "RunLink",
    "Section",
    "Series",
    "SharedCause",
    "Table",
    "Tile",
    "cells",
    "comparison_page",
    "comparison_screen",
    "conversation_json",
    "conversation_screen",
    "diagnosis_screen",
    "findings_of",
    "markdown_text",
    "mismatches",
    "model_scores_screen",
    "plain",
    "power_screen",
    "read_values",
    "run_report",
    "score_screen",
    "wording",
    "write_comparison",
    "write_report",
    "write_reports",
]
