"""Figures and tables, saved from a page that has no server."""

import base64
import csv
import io
import re
from xml.etree import ElementTree

import pytest

from .test_layout import PAGES, open_everything

OUTSIDE = """() => {
  const sheet = document.documentElement.getBoundingClientRect();
  return [...document.querySelectorAll("text, circle, rect, path")].filter((each) => {
    const box = each.getBoundingClientRect();
    return box.left < sheet.left || box.right > sheet.right || box.bottom > sheet.bottom;
  }).map((each) => each.outerHTML);
}"""
UNSAVED = """(tables) => tables.filter((table) => {
  const holder = table.closest(".card, .inside, .answers, .shares, .pair > div:has(> .head)");
  const kinds = [...holder.querySelectorAll("[data-file]")].map((each) => each.textContent);
  return !kinds.includes("CSV") || (table.querySelector(".track") && !kinds.includes("SVG"));
}).map((table) => table.innerText)"""


def save(page, section, kind):
    with page.expect_download() as download:
        page.locator(section).get_by_role("button", name=kind).first.click()
    return download.value.suggested_filename, download.value.path().read_text(encoding="utf-8")


def files_in(page):
    pairs = page.locator("[data-file]").evaluate_all(
        "(all) => all.map(({ dataset }) => [dataset.file, dataset.content])"
    )
    return {name: base64.b64decode(content).decode() for name, content in pairs}


def test_a_main_table_saves_in_three_formats(visit):
    """CSV has bare numbers, and an interval's ends apart. The other two read as the page does."""
    page = visit("fifty")
    name, text = save(page, "#effects", "CSV")
    first = next(csv.DictReader(io.StringIO(text)))
    assert (name, first["Difference"], float(first["p (Holm)"])) == (
        "effects.csv",
        "50.0",
        25 / 2048,
    )
    assert float(first["95% interval, low"]) == pytest.approx(10.3, abs=0.05)
    assert "| +50.0 | +10.3 to +63.2 |" in save(page, "#effects", "Markdown")[1]
    latex = save(page, "#effects", "LaTeX")[1]
    assert r"+50.0 & +10.3 to +63.2 & \textless{}0.001 & 0.012" in latex
    assert "n = 12 households" in latex
    assert len(files_in(page)["pairs.csv"].splitlines()) == 1 + 1225


@pytest.mark.parametrize("name", PAGES)
def test_every_table_and_figure_saves_and_says_whether_it_is_simulated(visit, name):
    page = open_everything(visit(name))
    assert page.locator("table").evaluate_all(UNSAVED) == []
    simulated = name in ("report", "comparison")
    for file, content in files_in(page).items():
        assert ("simulated" in file, "simulated" in content) == (simulated, simulated), file


@pytest.mark.parametrize(
    ("name", "section", "words"),
    [
        ("report", "#programs", ["Accuracy by program (simulated)", "n = 6", "Outputs right (%)"]),
        ("report", "#calls", ["Failed calls", "n = 6", "Times", "<img src=x"]),
        ("comparison", "#cost", ["n = 3", "Score out of 100", "Cost a household", "<img src=x"]),
        ("fifty", "#effects", ["n = 12", "Difference in points", "Holm's p is 0.05 or less"]),
        ("fifty", "#cost", ["log scale", "arm pe", "50. model-with-a-long-name-02"]),
    ],
)
def test_a_saved_figure_stands_alone_in_greyscale(visit, tmp_path, name, section, words):
    """It has its title, axes and n, all of it is on the sheet, and a model's text stays text."""
    file, drawn = save(visit(name), section, "SVG")
    text = " ".join(ElementTree.fromstring(drawn).itertext())
    assert [each for each in words if each not in text] == []
    colours = set(re.findall(r'(?:fill|stroke|color)="([^"]*)"', drawn)) - {"none", "currentColor"}
    assert all(re.fullmatch(r"#(.)\1\1", colour) for colour in colours)
    (tmp_path / file).write_text(drawn, encoding="utf-8")
    assert visit(tmp_path / file).evaluate(OUTSIDE) == []


def test_a_model_s_text_stays_text_in_saved_tables(visit):
    files = files_in(visit("comparison"))
    assert "1,\"'=cmd()</script>" in files["ranking-simulated.csv"]
    assert r"\<img src=x" in files["ranking-simulated.md"]
    assert r"\{\{7{*}7\}\}" in files["ranking-simulated.tex"]
    assert not any(sign in content for content in files.values() for sign in "\x1b\u202e")
