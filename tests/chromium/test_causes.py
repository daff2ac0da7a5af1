"""From a cause to its misses across models, and what one of them shows."""

import pytest
from playwright.sync_api import expect

from .made_pages import FEDERAL, OLD_DEDUCTION

pytestmark = pytest.mark.slow


def test_a_cause_opens_its_misses_across_models_and_each_leads_to_its_report(visit):
    page = visit("findings")
    page.locator("#causes").get_by_role(
        "link", name="standard deduction: wrong number"
    ).first.click()
    listed = page.locator(".cause[open] li a")
    expect(listed.first).to_be_in_viewport()
    assert {"claude-y, h1 (TX)", "gpt-x, h1 (TX)"} <= set(listed.all_inner_texts())
    page.get_by_role("link", name="gpt-x, h1 (TX)").click()
    expect(page.locator(".miss[open]")).to_have_id(f"h1/{FEDERAL}")


def test_models_stand_against_causes_and_the_unexplained_are_coverage(visit):
    page = visit("findings")
    table = page.locator("#causes-by-model")
    assert sorted(table.locator("thead th").all_inner_texts()) == ["Cause", "claude-y", "gpt-x"]
    expect(table.locator("tbody tr").first).to_contain_text("(1)")
    expect(page.locator("#causes .about")).to_contain_text("Not explained: 15")
    assert "unexplained" not in page.locator("#causes table").inner_text()


def test_a_miss_shows_the_facts_and_all_that_was_said_with_the_figures_marked(visit):
    miss = visit("marked", f"#h1/{FEDERAL}").locator(".miss[open]")
    expect(miss.locator(".told")).to_contain_text("age 30; employment income 20,000")
    expect(miss.locator("blockquote")).to_have_text(OLD_DEDUCTION)
    expect(miss.locator("mark.wrong")).to_contain_text("$14,600")
    expect(miss.locator("mark.right").first).to_contain_text("$20,000")
    expect(miss.locator(".facts").first).to_contain_text("standard deduction (law value)")


def test_a_miss_shows_a_doubt_about_its_reference(visit):
    page = visit("marked", "#h4/snap")
    doubts = page.locator(".miss[open] .doubts")
    expect(doubts).to_contain_text("Who pays for heating? Another reading gives $2,504.40.")
