"""Every page in the dark, on a phone and on paper, with everything open."""

import re
import shutil
import subprocess

import pytest

from .made_pages import FEDERAL

pytestmark = pytest.mark.slow

PAGES = ["report", "marked", "comparison", "findings", "fifty", "seven", "audit"]
# A4 less the page's margins, in CSS pixels.
PAPER = {"width": 695, "height": 1000}
# The lowest contrast between any visible text and what is behind it, by WCAG's formula.
LOWEST_CONTRAST = """() => {
  const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const light = (colour) => channels(colour).slice(0, 3)
    .map((c) => (c /= 255) <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
    .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
  const behind = (node) => {
    const colour = getComputedStyle(node).backgroundColor;
    return channels(colour)[3] === 0 ? behind(node.parentElement) : colour;
  };
  return Math.min(...[...document.body.querySelectorAll("*")]
    .filter((node) => node.checkVisibility() && [...node.childNodes].some(
      (child) => child.nodeType === Node.TEXT_NODE && child.data.trim()))
    .map((node) => light(getComputedStyle(node).color) / light(behind(node)))
    .map((ratio) => Math.max(ratio, 1 / ratio)));
}"""
# The words that run out of the window, or out of the box that holds them.
CUT_OFF = """() => {
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const range = new Range(), cut = [];
  while (walker.nextNode()) {
    const node = walker.currentNode, parent = node.parentElement;
    if (!node.data.trim() || !parent.checkVisibility()) continue;
    range.selectNode(node);
    const words = range.getBoundingClientRect();
    const box = parent.closest("td, th, svg, .card, .tiles > div, body").getBoundingClientRect();
    if (words.left < Math.max(box.left, 0) - 1 || words.right > Math.min(box.right, innerWidth) + 1)
      cut.push(node.data);
  }
  return cut;
}"""
FLOATING = """() => [...document.body.querySelectorAll("*")]
  .filter((node) => /fixed|sticky/.test(getComputedStyle(node).position)).length"""


def open_everything(page):
    """The first few items of each list stand for the rest."""
    page.evaluate("""() => {
      const all = (selector) => document.querySelectorAll(selector);
      all(".item:nth-of-type(-n + 6) > summary").forEach((each) => each.click());
      all(".inside details").forEach((each) => (each.open = true));
    }""")
    return page


@pytest.mark.parametrize("name", ["report", "marked", "comparison", "audit"])
def test_both_schemes_are_legible(visit, name):
    """Dark mode is dark, and all text meets WCAG's contrast of 4.5 in both."""
    page = open_everything(visit(name))
    for scheme, dark in [("light", False), ("dark", True)]:
        page.emulate_media(color_scheme=scheme)
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert (max(map(int, re.findall(r"\d+", colour))) < 64) is dark
        assert page.evaluate(LOWEST_CONTRAST) >= 4.5


@pytest.mark.parametrize("name", PAGES)
def test_nothing_is_cut_off_on_a_phone_or_a_tablet(visit, name):
    """Not at 320 pixels, with a word of 500 letters. Nothing scrolls sideways."""
    page = open_everything(visit(name))
    for width in (320, 600, 850, 1000):
        page.set_viewport_size({"width": width, "height": 640})
        assert page.evaluate(CUT_OFF) == [], width
        assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize("name", PAGES)
def test_everything_is_readable_on_paper(visit, name):
    """No column is cut off, nothing floats over the text, and no row stays folded or dark."""
    page = open_everything(visit(name, viewport=PAPER, color_scheme="dark"))
    page.emulate_media(media="print")
    assert page.evaluate(CUT_OFF) == []
    assert page.evaluate(FLOATING) == 0
    assert page.locator(".folded:not(:visible), button:visible, .saves:visible").count() == 0
    skipped = "(all) => all.filter((each) => getComputedStyle(each).contentVisibility == 'auto')"
    assert page.locator(".item").evaluate_all(skipped) == []
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"


@pytest.mark.parametrize("name", ["report", "marked", "comparison", "audit"])
def test_hostile_text_stays_text(visit, name):
    """Escaping alone holds, with the page's content security policy switched off."""
    page = open_everything(visit(name, bypass_csp=True))
    text = page.inner_text("body")
    assert r'<img src=x onerror="window.hacked=1">\x1b[31m\u202e[bold]{{7*7}}' in text
    assert page.locator("img:not(picture > img)").count() == 0
    assert page.evaluate("window.hacked") is None


@pytest.mark.parametrize(("name", "labels"), [("seven", 7), ("fifty", 50)])
def test_a_printed_comparison_has_every_program_at_full_size(visit, tmp_path, name, labels):
    """Chromium shrinks every sheet when one table is too wide, and then cuts the rest off."""
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed: apt-get install poppler-utils")
    page = visit(name)
    assert page.locator("#programs td.number").count() == 17 * labels
    page.pdf(path=tmp_path / "page.pdf", format="A4")
    command = ["pdftotext", "-bbox", tmp_path / "page.pdf", "-"]
    boxes = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    found = re.findall(r'yMin="([\d.]+)" xMax="[\d.]+" yMax="([\d.]+)">([^<]*)', boxes)
    words = [word for _, _, word in found]
    headings = " ".join(page.locator("#programs thead .number").all_inner_texts())
    assert set(re.findall(r"\w+", headings)) <= set(re.findall(r"\w+", " ".join(words)))
    assert words.count("100.0") >= page.locator("#programs").inner_text().count("100.0")
    assert min(float(low) - float(top) for top, low, word in found if word == "100.0") >= 8


def test_a_derivation_reads_as_three_things_on_a_phone(visit):
    """Label, amount and source are boxes that do not meet, and no amount breaks in the middle."""
    page = visit("marked", f"#h1/{FEDERAL}", viewport={"width": 320, "height": 640})
    lines = page.locator(".miss[open] .why li")
    assert [line.locator("*").all_inner_texts() for line in lines.all()] == [
        ["Federal income tax before refundable credits", "$123,622.47"],
        ["Net investment income that is the base of the tax (NIIT)", "$33,688.19", "head; given"],
        ["§ Rate", "10%", "26 U.S. Code § 1"],
        ["Also assumed: Business is qualified (yes)."],
    ]
    label, amount, source = (each.bounding_box() for each in lines.nth(1).locator("*").all())
    assert label["x"] + label["width"] < amount["x"]
    assert label["y"] + label["height"] <= source["y"]
    assert amount["height"] < 30
