"""Filters, links and the address."""

import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

SETTLED = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def shown(page):
    return page.locator(".miss:visible > summary > b").all_inner_texts()


def expect_address(page, fragment):
    expect(page).to_have_url(re.compile(re.escape(f".html{fragment}") + "$"))


def test_filters_combine_and_clear(visit):
    """By program, state and category, and from the list of causes."""
    page = visit("report")
    page.get_by_label("Program").select_option(label="SNAP (4)")
    assert shown(page) == ["h1", "h2", "h4", "h5"]
    page.get_by_label("State").select_option(label="CA (2)")
    assert shown(page) == ["h2", "h4"]
    page.get_by_label("Category").select_option(label="Wrong input mapping (2)")
    assert shown(page) == ["h2"]
    expect(page.get_by_role("status")).to_contain_text("1 of 5 misses")
    page.get_by_role("link", name="employment_income").click()
    expect(page.get_by_role("status")).to_contain_text("2 of 5 misses")
    assert shown(page) == ["h1", "h2"]
    page.get_by_role("button", name="Clear").click()
    assert len(shown(page)) == 5


def test_an_empty_result_names_its_filters_and_clears_them(visit):
    page = visit("report", "#misses?program=payroll_tax&state=CA")
    nothing = page.locator("#nothing")
    expect(nothing).to_contain_text("No miss has program “Payroll tax” and state “CA” together.")
    nothing.get_by_role("button", name="Clear state: 1 left").click()
    assert shown(page) == ["h3"]
    expect_address(page, "#misses?program=payroll_tax")
    page.get_by_label("State").select_option(label="CA (2)")
    nothing.get_by_role("button", name="Clear all filters").click()
    assert len(shown(page)) == 5
    expect(nothing).to_be_hidden()


def test_a_link_points_at_one_miss(visit):
    """It opens in view and in focus, even when a filter would hide it or no longer exists."""
    page = visit("report", "#h4/snap?state=TX&program=gone")
    expect(page.locator('[id="h4/snap"] blockquote')).to_be_in_viewport()
    expect(page.locator('[id="h4/snap"] > summary')).to_be_focused()
    expect(page.get_by_text("simulated", exact=True)).to_be_in_viewport()
    page.get_by_label("State").select_option(label="TX (3)")
    page.evaluate("location.hash = '#h2/snap'")
    expect(page.locator('[id="h2/snap"] blockquote')).to_be_in_viewport()


def test_the_address_follows_the_last_thing_done(visit):
    """Copied into another window, it shows the same."""
    page = visit("report", "#household:h1")
    page.get_by_label("State").select_option(label="CA (2)")
    expect_address(page, "#misses?state=CA")
    page.locator('[id="h2/snap"] > summary').click()
    expect_address(page, "#h2/snap?state=CA")

    copy = visit("report", "#" + page.url.partition("#")[2])
    expect(copy.locator(".miss[open] > summary > b")).to_have_text("h2")
    assert shown(copy) == ["h2", "h4"]
    page.locator('[id="h2/snap"] > summary').click()
    expect_address(page, "#misses?state=CA")


@pytest.mark.parametrize(
    ("link", "target"), [('nav a[href="#programs"]', "#programs h2"), ("#causes tbody a", "#count")]
)
def test_a_link_goes_there_every_time(visit, link, target):
    page = visit("marked")
    for _ in range(2):
        page.locator(link).first.click()
        page.evaluate(SETTLED)
        expect(page.locator(target)).to_be_in_viewport()
        page.evaluate("scrollTo(0, 0)")
        expect(page.locator(target)).not_to_be_in_viewport()


def test_back_returns_to_the_miss_that_was_left(visit):
    page = visit("marked", "#h95/payroll_tax?program=payroll_tax")
    link = page.get_by_role("link", name="All of this household's answers")
    page.reload()
    expect(link).to_be_in_viewport()
    link.click()
    expect(page.locator(".household[open] .answers")).to_be_in_viewport()
    page.evaluate(SETTLED)
    page.go_back()
    expect(link).to_be_in_viewport()
    expect(page.get_by_label("Program")).to_have_value("payroll_tax")


@pytest.mark.parametrize(
    ("fragment", "message", "left"),
    [
        ("#h9/snap", "no miss “h9/snap”", 5),
        ("#household:h9", "no part “household:h9”", 5),
        ("#misses?state=ZZ", "No miss has state “ZZ”", 0),
        ("#misses?finding=located", "No miss has finding “located”", 0),
        ("#misses?colour=%", "no filter “colour=%”", 5),
    ],
)
def test_a_link_to_what_is_not_there_gets_a_message(visit, fragment, message, left):
    page = visit("report", fragment)
    expect(page.locator("#lost:visible, #nothing:visible")).to_contain_text(message)
    expect(page.locator("#lost:visible, #nothing:visible")).to_be_in_viewport()
    assert len(shown(page)) == left


def test_focus_follows_a_cause_that_is_chosen_by_keyboard(visit):
    page = visit("report")
    page.locator("#causes tbody a").first.focus()
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    expect(page.locator(".miss:visible > summary").first).to_be_focused()


def test_a_run_links_back_to_the_page_above_it(visit):
    page = visit("findings")
    page.locator("#ranking").get_by_role("link", name="gpt-x").click()
    expect(page.locator("h1")).to_contain_text("gpt-x scores")
    page.locator("header a").click()
    expect(page.locator("#ranking")).to_be_visible()


def test_it_works_by_keyboard_alone(visit):
    """Tab reaches a filter and a miss with a visible ring; arrows filter and Enter opens."""
    page = visit("report")

    def tab_to(selector):
        for _ in range(90):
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
