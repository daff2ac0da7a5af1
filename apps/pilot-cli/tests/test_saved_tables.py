"""A table saved as CSV, Markdown and LaTeX."""

import csv
import io
from html import unescape

import pytest
from markdown_it import MarkdownIt

from pilot._pages.tables import TextTable

TABLE = TextTable(("Model", "Score"), [("a_1", 96.4), ("b", None)], "Scores, 100% simulated")
STRANGE = ["a|b", "<img src=x>", "*a* _b_ `c` ~~d~~", "[a](b) ![c](d)", "a\\|b\\", "&amp; $x$"]


def test_a_table_in_each_format():
    """Figures are aligned to the right, and None is an empty cell."""
    assert TABLE.csv() == "Model,Score\r\na_1,96.4\r\nb,\r\n"
    assert TABLE.markdown() == (
        "| Model | Score |\n| --- | --: |\n| a\\_1 | 96.4 |\n| b |  |\n"
        "\nTable: Scores, 100% simulated\n"
    )
    assert TABLE.latex().splitlines()[2:-2] == [
        r"\caption{Scores, 100\% simulated}",
        r"\begin{tabular}{lr}",
        *(r"\hline", r"Model & Score \\", r"\hline", r"a\_1 & 96.4 \\", r"b &  \\", r"\hline"),
    ]


@pytest.mark.parametrize("cell", STRANGE)
def test_a_markdown_cell_is_rendered_as_it_was_written(cell):
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    html = page.render(TextTable(["Name"], [[f"{cell}\nmore"]]).markdown())
    shown = html.partition("<td>")[2].partition("</td>")[0]
    assert ("<" in shown, unescape(shown)) == (False, f"{cell} more")


def test_a_latex_cell_holds_no_command_and_a_csv_cell_no_formula():
    table = TextTable(["Name"], [["[1] \\input{x} & 5% --\n\n#^"], ["=1+1"]])
    assert table.latex().splitlines()[6] == (
        r"{[}1] \textbackslash{}input\{x\} \& 5\% -{}- \#\textasciicircum{} \\"
    )
    assert list(csv.reader(io.StringIO(table.csv())))[-1] == ["'=1+1"]
