"""Tables, figures and pages of results.

Tables need nothing more than `diagnose`. Pages need jinja2 and drawings matplotlib, which come
with `policybench-diagnose[report]` and are imported only when they are used.
"""

from diagnose._text import csv_text, plain
from diagnose.report import cells, wording
from diagnose.report._charts.chart import Chart
from diagnose.report._charts.series import Point, Series
from diagnose.report._pages.page import Page, Section, Tile
from diagnose.report._pages.saved import is_drawn, without_drawings
from diagnose.report._tables.markdown import markdown_text
from diagnose.report._tables.table import Table
from diagnose.report.cells import Cell

__all__ = [
    "Cell",
    "Chart",
    "Page",
    "Point",
    "Section",
    "Series",
    "Table",
    "Tile",
    "cells",
    "csv_text",
    "is_drawn",
    "markdown_text",
    "plain",
    "without_drawings",
    "wording",
]
