"""The one page of a comparison, a study and a predictions file."""

import pytest
from made_runs import make_board, make_record, make_run
from playwright.sync_api import expect

from .made_pages import FEDERAL

pytestmark = pytest.mark.slow

LAPTOP, PHONE = {"width": 1280, "height": 720}, {"width": 390, "height": 780}


def test_the_first_screen_has_both_scores_the_difference_and_the_extra_cost(visit):
    page = visit("fifty", viewport=LAPTOP)
    expect(page.locator("h1")).to_contain_text("5 of 25 models score higher with the calculator")
    row = page.locator("#effects tbody tr", has_text="name-00")
    headings = page.locator("#effects thead .number").all_inner_texts()
    shown = dict(zip(headings, row.locator(".number").all_inner_texts(), strict=True))
    assert shown.pop("95% interval").startswith("+")
    assert shown == {
        "Without tools": "50.0",
        "With the calculator": "100.0",
        "Difference": "+50.0",
        "p": "<0.001",
        "p (Holm)": "0.012",
        "Households": "12 up, 0 down",
        "Extra cost a household": "+$0.0190",
    }
    expect(row).to_be_in_viewport(ratio=1)
    assert page.locator("#effects tbody .dot").count() == 5
    assert page.locator("#effects tbody .ring").count() == 20


@pytest.mark.parametrize("viewport", [LAPTOP, PHONE])
def test_one_model_s_effect_is_four_figures_on_the_first_screen(visit, viewport):
    figures = visit("pair", viewport=viewport).locator(".figure")
    assert figures.all_inner_texts() == ["50.0", "100.0", "+50.0", "+$0.0190"]
    expect(figures.last).to_be_in_viewport(ratio=1)


def test_a_test_and_an_interval_that_seem_to_disagree_are_explained(visit):
    """Wherever a row's dot is filled and its interval reaches zero, or the other way round."""
    page = visit("fifty")
    seeming = 0
    for section in (page.locator("#effects"), page.locator("#leads")):
        for row in section.locator("tbody tr").all():
            ends = row.locator('[data-column="95% interval"]').text_content()
            low, high = map(float, ends.split(" to "))
            if (low <= 0 <= high) == bool(row.locator(".dot").count()):
                seeming += 1
                assert "An interval can" in section.locator(".about").inner_text()
    assert seeming


def test_the_ranking_s_caption_is_true_of_its_ranks(visit):
    page = visit("seven")
    expect(page.locator("#ranking")).to_contain_text("at most one more than the number")
    beaten = [
        row.locator('[data-column="Against"]').inner_text()
        for row in page.locator("#pairs tbody tr:has(.dot)").all()
    ]
    assert beaten
    for row in page.locator("#ranking tbody tr").all():
        rank = int(row.locator("td").first.inner_text())
        assert rank <= 1 + beaten.count(row.locator("th").inner_text())


def test_the_cheapest_of_the_best_is_named(visit):
    page = visit("seven")
    first = page.locator("#ranking tbody tr").filter(has=page.locator('td:text-is("1")'))
    costs = {
        row.locator("th").inner_text(): row.locator('[data-column^="Cost"]').inner_text()
        for row in first.all()
    }
    cheapest = min(costs, key=lambda label: float(costs[label].lstrip("$")))
    expect(page.locator("#cost .about")).to_contain_text(f"{cheapest} is the cheapest")


def test_the_order_of_the_arguments_changes_nothing(pages):
    """Not the sign of a difference, nor any other byte."""
    assert pages["fifty"].read_bytes() == pages["fifty"].with_name("backward.html").read_bytes()


def test_a_page_grows_with_its_labels_and_not_with_their_pairs(pages, visit):
    """All are ranked, but of their 1,225 pairs only the leader's are there, and those folded."""
    assert pages["fifty"].stat().st_size / 50 < pages["seven"].stat().st_size / 7
    page = visit("fifty")
    assert page.locator("#ranking tbody tr:visible").count() == 50
    assert page.locator("#leads tbody tr:visible").count() == 12
    page.locator("#leads").get_by_label("Show all 49").check()
    assert page.locator("#leads tbody tr:visible").count() == 49
    expect(page.locator("#leads")).to_contain_text("allows for the 1,225 tests")


def test_runs_that_share_too_little_are_not_ranked_and_each_says_its_n(tmp_path, pilot, visit):
    ids = [f"h{number}" for number in range(10)]
    board = make_board(tmp_path / "board", ids=ids)
    runs = [
        make_run(tmp_path / model, list(map(make_record, own)), board=board, model=model)
        for model, own in (("a", ids[:8]), ("b", ids[6:9]))
    ]
    assert pilot("compare", *runs).code == 0
    ranking = visit(runs[0] / "comparison.html").locator("#ranking")
    assert "Rank" not in ranking.locator("thead th").all_inner_texts()
    counts = ranking.locator('[data-column="Households"]').all_inner_texts()
    assert counts == ["8 of 10", "3 of 10"]


def test_it_links_to_each_run_s_report(pages, visit):
    """By relative addresses, with no path of this machine. A run without one has its folder."""
    page = visit("comparison")
    addresses = [link.get_attribute("href") for link in page.locator("#runs tbody a").all()]
    assert sorted(addresses) == ["../other", "../repeat", "report.html"]
    assert str(pages["comparison"].parent.parent) not in page.content()


def test_causes_and_suspects_are_across_models(visit):
    """Agreement between makers shows only here, since each run's own report has one model."""
    page = visit("findings")
    cause = page.locator("#causes tr", has_text="standard deduction").first
    assert cause.locator(".number").all_inner_texts()[1:] == ["2", "3", "2"]
    suspect = page.locator(f'[id="suspect:h1/{FEDERAL}"]')
    for words in ("2 of 2", "$540", "none"):
        expect(suspect).to_contain_text(words)
    suspect.locator("summary").click()
    expect(suspect.locator(".why")).to_contain_text("26 U.S. Code")
