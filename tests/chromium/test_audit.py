"""The audit's page: questions that open to their references, and those to facts and steps."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


def test_a_question_opens_to_its_references_with_the_facts_and_why(visit):
    page = visit("audit")
    expect(page.locator("h1")).to_contain_text("32 likely questions")
    question = page.locator("#likely-questions .item").first
    reference = question.locator(".item").nth(1)
    expect(reference).to_be_hidden()
    question.locator("summary").first.click()
    expect(reference.locator("summary")).to_contain_text("from $1,200.00 to $900.00")
    expect(reference.locator("summary")).to_contain_text("sets gifts to 3,000")
    reference.locator("summary").press("Enter")
    expect(reference.locator("blockquote")).to_contain_text("California")
    expect(reference.locator(".why li", has_text="Maximum allotment")).to_be_visible()
    assert page.url.endswith("#question:gift-0")
    expect(page.locator("#what-an-audit-cannot-see")).to_contain_text("engine")


def test_a_link_opens_a_question_that_is_folded_away(visit):
    expect(visit("audit").locator('[id="question:gift-31"]')).to_be_hidden()
    page = visit("audit", "#question:gift-31")
    expect(page.locator('[id="question:gift-31"] .item').first).to_be_visible()


def test_a_reference_without_its_steps_says_how_to_get_them(visit):
    page = visit("audit", "#question:gift-32")
    page.locator("#possible-questions .item .item summary").click()
    expect(page.get_by_text("pilot why h3 snap")).to_be_visible()
