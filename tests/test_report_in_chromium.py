"""The pages, in Debian's Chromium."""

import json
import os
import re
import shutil

import pytest
from made_runs import (
    HOSTILE,
    ToyCalculator,
    calculation,
    make_board,
    make_record,
    make_run,
    snap_result,
)
from playwright.sync_api import expect, sync_playwright

IDS = ("h1", "h2", "h3", "h4", "h5")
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


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("Chromium is not installed: apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def run(tmp_path_factory, pilot):
    """Five misses of four kinds, with hostile text wherever a model or provider has a say."""
    folder = tmp_path_factory.mktemp("pages")
    board = make_board(folder / "board", ids=IDS, frozen={id: {"payroll_tax": 0} for id in IDS})
    unknown = {"error": "validation", "problems": [f"unknown variable 'wages' {HOSTILE}"]}
    two_faults = calculation(snap_result(2500), employment_income=2000, gifts=5000)
    one_fault = calculation(snap_result(3000), employment_income=2000, **{HOSTILE: HOSTILE})
    hostile = make_record(
        "h5",
        {"snap": 1},
        calls=[calculation({"error": HOSTILE, "message": "<!--<script>" + "x" * 500})],
        explanations={"snap": HOSTILE},
        error=HOSTILE,
        messages=[{"role": "user", "content": HOSTILE}],
    )
    records = [
        make_record("h1", {"snap": 2500}, calls=[calculation(unknown), two_faults]),
        make_record("h2", {"snap": 3000}, calls=[one_fault]),
        make_record("h3", {"payroll_tax": None}, status="truncated"),
        make_record("h4", {"snap": 5}, calls=[one_fault]),
        hostile,
    ]
    run = make_run(folder / "run", records, board=board, simulated=True)
    repeat = make_run(folder / "repeat", records[::2], board=board, simulated=True)
    other = make_run(folder / "other", [make_record(id) for id in IDS], board=board, model=HOSTILE)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pilot._results.diagnosing.open_calculator", lambda *_, **__: ToyCalculator())
        assert pilot("report", "--out-dir", run).code == 0
    assert pilot("compare", run, repeat, other).code == 0
    return run


@pytest.fixture
def visit(browser):
    """Open a page offline. Any error in it, or any request but for the file, fails the test."""
    contexts, faults = [], []

    def open_page(path, fragment="", **options):
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda r: r.url.startswith(path.as_uri()) or faults.append(r.url))
        page.goto(path.as_uri() + fragment)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


def shown(page):
    return page.locator(".miss:visible > summary > b").all_inner_texts()


def open_everything(page):
    for summary in page.locator(".miss > summary").all():
        summary.click()
    expect(page.locator(".miss > script")).to_have_count(0)
    page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")


def test_the_top_gives_both_arms_cost_and_statuses(run, visit):
    """The figures are those of score.json, marked as simulated and with their caveats."""
    page = visit(run / "report.html")
    assert page.locator(".figure").all_inner_texts() == ["75.0", "55.0", "-20.0", "$1.25"]
    low, high = json.loads((run / "score.json").read_text())["summary"][1]["interval"]
    expect(page.locator(".tiles")).to_contain_text(f"{100 * low:.1f} to {100 * high:.1f}")
    expect(page.locator(".tiles")).to_contain_text("4 complete 1 truncated")
    expect(page.locator(".tiles")).to_contain_text("4 wrong answers 1 unanswered (truncated)")
    expect(page.locator("header")).to_contain_text("simulated")
    expect(page.locator("header")).to_contain_text("5 of 5 households")
    expect(page.locator(".notes")).to_contain_text("not a board condition")
    expect(page.locator("#flips")).to_contain_text("4 outputs fixed, 4 broken")
    expect(page.locator("#calls")).to_contain_text("2 of 5 calculations failed")
    expect(page.locator("#calls code")).to_have_text("wages")


def test_the_plots_are_drawn_to_scale(run, visit):
    """A dot stands at its value along the axis, and causes' bars shrink in order."""
    page = visit(run / "report.html")
    row = page.locator("#programs tr", has_text="Payroll tax")
    track, dot = row.locator(".track").bounding_box(), row.locator(".dot").last.bounding_box()
    assert (dot["x"] + dot["width"] / 2 - track["x"]) / track["width"] == pytest.approx(0.8, 0.01)
    widths = [bar.bounding_box()["width"] for bar in page.locator("#causes .bar").all()]
    assert [round(width / widths[0], 1) for width in widths] == [1, 0.7, 0.7, 0.3, 0.3]


def test_a_miss_opens_to_its_evidence(run, visit):
    """Both households with the repair marked, the shares, the explanation and the transcript."""
    miss = visit(run / "report.html").locator('[id="h1/snap"]')
    expect(miss.locator(".sentence")).to_contain_text("employment_income")
    miss.locator("summary").click()
    wages = miss.locator("tr.repair", has_text="head.employment_income")
    expect(wages.locator("td")).to_have_text([re.compile(r"^2,?000$"), re.compile(r"^20,?000$")])
    expect(miss.locator("tr.repair")).to_have_count(2)
    expect(miss.locator("tr", has_text="takes_up_eitc")).to_contain_text("not in the prompt")
    assert sorted(miss.locator(".shares .number").all_inner_texts()) == ["$500.00", "-$1,800.00"]
    expect(miss.locator("blockquote")).to_have_text("So. value = 2500")
    expect(miss.locator(".steps .failed")).to_contain_text("unknown variable 'wages'")
    expect(miss.locator(".steps .evidence").first).to_contain_text('"gifts": 5000')


def test_filters_combine_and_clear(run, visit):
    """By program, state and category, and from the list of causes."""
    page = visit(run / "report.html")
    page.get_by_label("Program").select_option(label="SNAP (4)")
    assert shown(page) == ["h1", "h2", "h4", "h5"]
    page.get_by_label("State").select_option(label="CA (2)")
    assert shown(page) == ["h2", "h4"]
    page.get_by_label("Category").select_option(label="Wrong input mapping (2)")
    assert shown(page) == ["h2"]
    expect(page.get_by_role("status")).to_contain_text("1 of 5 misses")
    page.get_by_role("button", name="employment_income").click()
    assert shown(page) == ["h1", "h2"]
    page.get_by_role("button", name="Clear").click()
    assert len(shown(page)) == 5


def test_a_link_points_at_one_miss(run, visit):
    """It opens in view and in focus, even when a filter was hiding it."""
    page = visit(run / "report.html", "#h4/snap")
    expect(page.locator('[id="h4/snap"] blockquote')).to_be_in_viewport()
    expect(page.locator('[id="h4/snap"] > summary')).to_be_focused()
    expect(page.get_by_text("simulated", exact=True)).to_be_in_viewport()
    page.get_by_label("State").select_option(label="TX (3)")
    page.evaluate("location.hash = '#h2/snap'")
    expect(page.locator('[id="h2/snap"] blockquote')).to_be_in_viewport()

    page.locator('[id="h5/snap"] > summary').click()
    link = page.locator('[id="h5/snap"]').get_by_role("link").get_attribute("href")
    expect(visit(run / "report.html", link).locator(".miss[open] > summary")).to_contain_text("h5")


def test_it_works_by_keyboard_alone(run, visit):
    """Tab reaches a filter and a miss with a visible ring; arrows filter and Enter opens."""
    page = visit(run / "report.html")

    def tab_to(selector):
        for _ in range(20):
            page.keyboard.press("Tab")
            if page.evaluate("(s) => document.activeElement.matches(s)", selector):
                break
        expect(page.locator(f"{selector}:focus")).to_have_css("outline-style", "solid")

    tab_to("#by-state")
    page.keyboard.press("ArrowDown")
    assert shown(page) == ["h2", "h4"]
    tab_to(".miss > summary")
    page.keyboard.press("Enter")
    expect(page.locator(".steps")).to_be_visible()
    tab_to(".steps summary")
    page.keyboard.press("Space")
    expect(page.locator(".steps pre").first).to_be_visible()


@pytest.mark.parametrize("name", ["report.html", "comparison.html"])
def test_both_schemes_are_legible(run, visit, name):
    """Dark mode is dark, and all text meets WCAG's contrast of 4.5 in both."""
    page = visit(run / name)
    open_everything(page)
    for scheme, dark in [("light", False), ("dark", True)]:
        page.emulate_media(color_scheme=scheme)
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert (max(map(int, re.findall(r"\d+", colour))) < 64) is dark
        assert page.evaluate(LOWEST_CONTRAST) >= 4.5


@pytest.mark.parametrize("name", ["report.html", "comparison.html"])
def test_a_narrow_screen_never_scrolls_sideways(run, visit, name):
    """Not at 320 pixels, with everything open and a word of 500 letters."""
    page = visit(run / name, viewport={"width": 320, "height": 640})
    open_everything(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


@pytest.mark.parametrize("name", ["report.html", "comparison.html"])
def test_hostile_text_stays_text(run, visit, name):
    """Escaping alone holds, with the page's content security policy switched off."""
    page = visit(run / name, bypass_csp=True)
    open_everything(page)
    text = page.inner_text("body")
    assert r'<img src=x onerror="window.hacked=1">\x1b[31m\u202e[bold]{{7*7}}' in text
    assert page.locator("img").count() == 0
    assert page.evaluate("window.hacked") is None


def test_the_published_misses_are_reported_from_bare_records(shared, tmp_path, pilot, visit):
    """On the real board and engine, one command goes from households/ to a marked repair."""
    shutil.copytree(shared / "cases/misses/gpt-6-sol/households", tmp_path / "households")
    assert pilot("report", "--out-dir", tmp_path, "--board", shared / "board").code == 0
    page = visit(tmp_path / "report.html", "#scenario_088/snap")
    expect(page.locator(".miss")).to_have_count(6)
    expect(page.locator(".miss[open] tr.repair code")).to_have_text("head.bank_account_assets")
    page = visit(
        tmp_path / "report.html", "#scenario_018/state_income_tax_before_refundable_credits"
    )
    facts = page.locator(".household:visible code").all_inner_texts()
    assert facts[:2] == ["head.taxable_interest_income", "head.interest_income"]
