"""Figures and tables, saved from a page that has no server."""

import base64
import csv
import io
import itertools
import os
import re
import subprocess
from xml.etree import ElementTree

import pytest

from diagnose.report import Table, cells

from .test_layout import PAGES, open_everything

pytestmark = pytest.mark.slow

# The box of each text of a drawing, as the browser sets it, and then that of the sheet.
BOXES = """() => [...document.querySelectorAll("text"), document.documentElement].map((each) => {
  const box = each.getBoundingClientRect();
  return [box.left, box.top + 1.5, box.right, box.bottom - 1.5, each.textContent];
})"""
UNSAVED = """(tables) => tables.filter((table) => {
  const holder = table.closest(".card, .inside, .answers, .shares, .pair > div:has(> .head)");
  const kinds = [...holder.querySelectorAll("[download]")].map((each) => each.textContent);
  const plotted = table.querySelector(".track") && !table.closest(".inside");
  return !kinds.includes("CSV") || (plotted && !kinds.includes("SVG"));
}).map((table) => table.innerText)"""


def save(page, section, kind):
    with page.expect_download() as download:
        page.locator(f"{section} [download]", has_text=kind).first.click()
    return download.value.suggested_filename, download.value.path().read_text(encoding="utf-8")


def files_in(page):
    pairs = page.locator('[download][href^="data:"]').evaluate_all(
        "(all) => all.map((link) => [link.download, link.href.split(',')[1]])"
    )
    return {name: base64.b64decode(content).decode() for name, content in pairs}


def test_a_table_saves_in_three_forms_that_each_stand_alone(visit):
    """CSV has bare numbers, and an interval's ends apart. The other two read as the page does."""
    page = visit("fifty")
    name, text = save(page, "#effects", "CSV")
    first = next(row for row in csv.DictReader(io.StringIO(text)) if row["Model"].endswith("00"))
    assert (name, first["Difference"], first["Households, tested"]) == ("effects.csv", "50.0", "12")
    assert float(first["p (Holm)"]) == pytest.approx(25 / 2048, rel=1e-5)
    ends = f"+{float(first['95% interval, low']):.1f} to +{float(first['95% interval, high']):.1f}"
    assert f"| +50.0 | {ends} |" in save(page, "#effects", "Markdown")[1]
    for kind in ("CSV", "Markdown", "LaTeX"):
        text = save(page, "#effects", kind)[1].replace(r"\allowbreak{}", "")
        for words in ("12 of 12 households", "without tools (arm none)", "50 runs", "25 tests"):
            assert words in text


def test_the_misses_that_are_shown_are_the_ones_saved(visit):
    page = visit("report")
    assert len(list(csv.DictReader(io.StringIO(save(page, "#misses", "CSV")[1])))) == 5
    page.get_by_label("State").select_option(label="CA (2)")
    page.get_by_label("Category").select_option(label="Wrong input mapping (2)")
    name, text = save(page, "#misses", "CSV")
    (row,) = csv.DictReader(io.StringIO(text))
    assert (name, row["Household"], row["Program"]) == ("misses-simulated.csv", "h2", "SNAP")
    assert "employment_income" in row["Cause"]
    assert float(row["Answer minus reference"]) == float(row["Answer"]) - float(row["Reference"])
    assert "1 of 5 misses" in row["Notes"]
    assert "state “CA”" in row["Notes"]


@pytest.mark.parametrize("name", PAGES)
def test_every_table_and_figure_saves_with_its_basis_and_no_path(pages, visit, name):
    page = open_everything(visit(name))
    assert page.locator("table").evaluate_all(UNSAVED) == []
    simulated = name in ("report", "comparison")
    for file, content in files_in(page).items():
        assert ("simulated" in file, "simulated" in content) == (simulated, simulated), file
        assert re.search(r"\d+ of \d+ households", content), file
        assert str(pages[name].parents[2]) not in content, file


@pytest.mark.parametrize(
    ("name", "section", "words"),
    [
        ("report", "#programs", ["Accuracy by program (simulated)", "Percent of outputs right"]),
        ("report", "#calls", ["Failed calls", "Times", "<img src=x"]),
        ("comparison", "#cost", ["Score out of 100", "Cost a household", "<img src=x"]),
        ("fifty", "#effects", ["Difference in points", "Holm's p is 0.05 or less"]),
        ("fifty", "#cost", ["log scale", "With the calculator", "model-with-a-long-name-00"]),
        ("seven", "#cost", ["gpt≥5 β 通义", "model-with-a-long-name-04"]),
    ],
)
def test_a_saved_figure_has_its_words_and_none_covers_another(
    visit, tmp_path, name, section, words
):
    file, drawn = save(visit(name), section, "SVG")
    text = " ".join(each.text for each in ElementTree.fromstring(drawn).iterfind(".//{*}text"))
    assert [each for each in [*words, "households"] if each not in text] == []
    (tmp_path / file).write_text(drawn, encoding="utf-8")
    *boxes, sheet = visit(tmp_path / file).evaluate(BOXES)
    assert [box for box in boxes if box[0] < 0 or box[2] > sheet[2] or box[3] > sheet[3]] == []
    for a, b in itertools.combinations(boxes, 2):
        assert not (a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]), (a, b)


def test_a_model_s_text_stays_text_in_saved_tables(visit):
    files = files_in(visit("comparison"))
    assert "1,\"'=cmd()</script>" in files["ranking-simulated.csv"]
    assert r"\<img src=x" in files["ranking-simulated.md"]
    assert not any(sign in content for content in files.values() for sign in "\x1b\u202e")


def awkward_tables():
    """Too wide, too long, and with names that LaTeX cannot read."""
    names = ["W" * 150, "a_b/" * 30, 'Ünïcødé ą ≥ Ω λ \u03bf 通义千问 😀 [*] -- ^~`"', "word " * 60]
    numbers = [cells.interval((-1, 1), signed=True), cells.answer(-1234567.8, False), 10**12]
    yield Table(columns=["Name", *names], rows=[[name, *names] for name in names], title=names[0])
    yield Table(
        columns=["Name", *(f"Reduced-price meals {n}" for n in range(18))],
        rows=[[f"{row} {names[row % 3]}", *numbers * 6] for row in range(120)],
        notes=[f"Note {n} on {names[n % 4]}" for n in range(60)],
    )
    yield Table(columns=["Empty"], rows=[])


@pytest.mark.skipif(not os.environ.get("PILOT_TEST_LATEX"), reason="PILOT_TEST_LATEX=1 runs it")
@pytest.mark.parametrize("size", ["10pt", "11pt", "12pt"])
def test_every_saved_table_compiles_and_fits_the_page_of_an_article(visit, tmp_path, size):
    tables = [table.latex() for table in awkward_tables()]
    for name in PAGES:
        tables += [text for file, text in files_in(visit(name)).items() if file.endswith(".tex")]
    for number, text in enumerate(tables):
        (tmp_path / f"table{number}.tex").write_text(text, encoding="utf-8")
    inputs = "".join(rf"\input{{table{number}}}\clearpage" for number in range(len(tables)))
    article = rf"\documentclass[{size}]{{article}}\begin{{document}}{inputs}\end{{document}}"
    (tmp_path / "paper.tex").write_text(article)
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    log = (tmp_path / "paper.log").read_text(errors="replace")
    assert done.returncode == 0, log[-2000:]
    assert re.findall(r"Overfull.*\n.*|Float too large.*|Missing character.*", log) == []
