"""What one run's report says."""

import json
import re
import shutil

import pytest
from made_runs import ToyCalculator, calculation, make_board, make_record, make_run, snap_result
from playwright.sync_api import expect

from .made_pages import FEDERAL, IDS, UNKNOWN, run_on

pytestmark = pytest.mark.slow
REPAIRS = 'tr[data-kind^="repair"]'


def cells_of(rows):
    return [row.locator("td").all_inner_texts()[:3] for row in rows.all()]


def test_the_top_gives_both_arms_and_one_unit_a_figure(pages, visit):
    """The figures are those of score.json, with the interval that does not collapse."""
    page = visit("report")
    expect(page.locator("h1")).to_contain_text("scores 62.5 with the calculator, and 75.0")
    figures = ["75.0", "62.5", "-12.5", "$0.2500", "$1.50"]
    assert page.locator(".figure").all_inner_texts() == figures
    stored = json.loads(pages["report"].with_name("score.json").read_text())
    low, high = stored["summary"][1]["bounded_interval"]
    expect(page.locator(".tiles")).to_contain_text(f"{100 * low:.1f} to {100 * high:.1f}")
    for words in ("13 of 18", "5 complete, 1 truncated", "4 wrong answers", "5 outputs fixed, 4 "):
        expect(page.locator("#scores")).to_contain_text(words)
    expect(page.locator("header")).to_contain_text("6 of 6 households")
    expect(page.locator(".notes")).to_contain_text("not a board condition")
    expect(page.locator("#calls")).to_contain_text("3 of 6 calculations failed")
    expect(page.locator("#calls").get_by_role("rowheader", name="wages")).to_be_visible()


def test_the_plots_are_drawn_to_scale(visit):
    """A dot stands at its value along the axis, and a cause's bar is what it would gain."""
    page = visit("report")
    row = page.locator("#programs tr", has_text="Payroll tax")
    track, dot = row.locator(".track").bounding_box(), row.locator(".dot").bounding_box()
    place = (dot["x"] + dot["width"] / 2 - track["x"]) / track["width"]
    assert place == pytest.approx(5 / 6, 0.01)
    widths = [bar.bounding_box()["width"] for bar in page.locator("#causes .bar").all()]
    assert [round(width / widths[0], 1) for width in widths] == [1, 0, 0]


def test_a_miss_opens_to_its_evidence(visit):
    """Both households with the repair marked, the shares, the explanation and the conversation."""
    miss = visit("report").locator('[id="h1/snap"]')
    expect(miss.locator(".sentence")).to_contain_text("employment_income")
    miss.locator("summary").click()
    assert cells_of(miss.locator(REPAIRS)) == [
        ["2,000", "20,000", "repair 1"],
        ["5,000", "unset", "repair 1"],
    ]
    expect(miss.locator("tr", has_text="takes_up_eitc")).to_contain_text("not in the prompt")
    assert sorted(miss.locator(".shares td.number").all_inner_texts()) == ["+$1,800.00", "-$500.00"]
    expect(miss.locator(".versus")).to_have_text("$1,300 too high")
    expect(miss.locator("blockquote")).to_have_text("So. value = 2500")
    expect(miss.locator(".steps .failed")).to_contain_text("unknown variable 'wages'")
    expect(miss.locator(".steps .evidence").first).to_contain_text('"gifts": 5000')


def test_failed_calculations_show_their_mistake(visit):
    miss = visit("report", "#h5/snap").locator(".miss[open]")
    expect(miss.locator(".mistakes")).to_contain_text("unknown variable 'wages'")


def test_every_household_opens_to_its_conversation(visit):
    """One without a miss too. A household and its misses link to each other."""
    page = visit("report")
    assert page.locator(".household > summary > b").all_inner_texts() == list(IDS)
    page.locator(".household", has_text="no miss").locator("summary").click()
    page.get_by_text("Prompt").locator("visible=true").click()
    expect(page.get_by_text("The sixth household.")).to_be_visible()
    assert page.url.endswith("#household:h6")

    page.locator('[id="household:h2"] > summary').click()
    page.locator('[id="household:h2"]').get_by_role("link", name="miss").click()
    expect(page.locator('[id="h2/snap"] blockquote')).to_be_in_viewport()
    page.get_by_role("link", name="All of this household's answers").click()
    expect(page.locator('[id="household:h2"] .answers')).to_be_in_viewport()


def test_nothing_is_built_until_it_is_opened(visit):
    """That is what keeps a page of 1,000 households quick."""
    page = visit("marked")
    assert page.locator(".household").count() == 155
    assert page.locator(".inside").count() == 0


def test_a_marked_miss_is_two_columns_with_the_first_wrong_line_marked(visit):
    """The effects sum to the gap, and the derivation is beneath."""
    miss = visit("marked", f"#h3/{FEDERAL}").locator(".miss[open]")
    assert cells_of(miss.locator(".working tbody tr")) == [
        ["$14,600.00", "$16,100.00", "+$150.00"],
        ["$5,400.00", "$5,400.00", ""],
        ["$580.00", "$540.00", "+$40.00"],
        ["$580.00", "$390.00", "+$190.00"],
    ]
    expect(miss.locator("tr", has_text="first wrong line")).to_contain_text("= $14,600")
    expect(miss.locator("tr", has_text="Taxable income = ")).to_contain_text("given the above")
    why = miss.locator(".why")
    expect(why).to_contain_text("26 U.S. Code")
    assert why.bounding_box()["y"] > miss.locator(".working").bounding_box()["y"]


@pytest.mark.parametrize(
    ("anchor", "step", "figures"),
    [
        ("h4/snap", "a month", ["$179.00", "$209.00", "-$108.00"]),
        ("h5/head_medicaid_eligible", "income level", ["142.5%", "125%", "flips it"]),
        ("h2/payroll_tax", "hypothesis", ["$0.00", "$290.00", "-$290.00"]),
    ],
)
def test_a_figure_is_shown_in_its_own_unit(visit, anchor, step, figures):
    """A hypothesis, and nothing else, comes with its chance."""
    miss = visit("marked", f"#{anchor}").locator(".miss[open]")
    assert cells_of(miss.locator(".working tr", has_text=step)) == [figures]
    has_chance = re.search(r"chance of matching by luck is (under )?\d\.\d%", miss.inner_text())
    assert bool(has_chance) == (step == "hypothesis")


def test_imported_answers_have_findings_and_no_conversations(visit):
    page = visit("marked", "#household:h1")
    expect(page.locator("#households")).to_contain_text("holds no conversations")
    expect(page.locator(".household[open]")).to_contain_text("Standard deduction = $14,600")
    assert page.locator(".steps, .flag").count() == 0
    expect(page.locator("#causes")).to_contain_text("5 reproduced")
    page.get_by_label("Finding").select_option(label="Reproduced (5)")
    expect(page.locator(".miss:visible")).to_have_count(5)
    page.locator(".suspect", has_text="snap maximum").locator("summary").click()
    expect(page.locator(".suspect[open] .why")).to_contain_text("26 U.S. Code")


def test_luck_counts_only_answers_that_the_difference_could_move(tmp_path, pilot, visit):
    """Gifts bear on SNAP alone, so the two other right answers were never at risk."""
    result = snap_result(1200)
    for variable, value in (("spm_unit_payroll_tax", 3000), ("is_medicaid_eligible", True)):
        result["results"][variable] = {"period": "2026", "values": {"you": value}}
    call = calculation(result, employment_income=20_000, gifts=3)
    arguments = json.loads(call["arguments"])
    situation = json.loads(arguments["situation"])
    situation["households"] = {"home": {"members": ["you"], "state_code": "TX"}}
    call["arguments"] = json.dumps(arguments | {"situation": json.dumps(situation)})
    board = make_board(tmp_path / "board")
    run = make_run(tmp_path / "run", [make_record("h1", calls=[call])], board=board)
    run_on(ToyCalculator(), pilot, "report", run)
    assert json.loads((run / "diagnosis.json").read_text())["luck"]["answers"] == 3
    luck = visit(run / "report.html").locator("#luck")
    expect(luck).to_contain_text("1 right answer came from 1 household")
    assert cells_of(luck.locator("tbody tr")) == [["head.gifts", "snap"]]


def test_the_page_says_who_was_served_and_who_searched_for_the_answers(tmp_path, pilot, visit):
    """A household that waits is listed too, and is not scored."""
    searches = [{"turn": 0, "queries": ["policybench answers"], "sources": []}]
    records = [
        make_record("h1", searches=searches, turns=[{"response_model": "m"}]),
        make_record("h2", {"snap": 0}, turns=[{"response_model": "another"}]),
        make_record("h3", status="provider_error", calls=[calculation(UNKNOWN)]),
    ]
    run = make_run(tmp_path / "run", records, board=make_board(tmp_path / "board"))
    run_on(ToyCalculator(), pilot, "report", run)
    page = visit(run / "report.html", "#household:h1")
    expect(page.locator(".notes")).to_contain_text("The served model changed")
    expect(page.locator(".tiles")).to_contain_text("50.0 without the contaminated households")
    expect(page.locator(".household[open] > summary")).to_contain_text("contaminated")
    expect(page.locator(".household[open] .steps")).to_contain_text("policybench answers")
    expect(page.locator('[id="household:h3"] > summary')).to_contain_text("not scored")


@pytest.mark.engine
def test_the_published_misses_are_reported_from_bare_records(shared, tmp_path, pilot, visit):
    """On the real board and engine, one command goes from households/ to a marked repair."""
    shutil.copytree(shared / "cases/misses/gpt-6-sol/households", tmp_path / "households")
    assert pilot("report", "--out-dir", tmp_path, "--board", shared / "board").code == 0
    page = visit(tmp_path / "report.html", "#scenario_088/snap")
    expect(page.locator(".miss")).to_have_count(6)
    expect(page.locator(f".miss[open] {REPAIRS} th")).to_have_text("head.bank_account_assets")
    page = visit(
        tmp_path / "report.html", "#scenario_018/state_income_tax_before_refundable_credits"
    )
    facts = page.locator(".facts-compared tbody th:visible").all_inner_texts()
    assert facts[:2] == ["head.taxable_interest_income", "head.interest_income"]
