"""The one page of a comparison, a study and a predictions file."""

from playwright.sync_api import expect

from .made_pages import FEDERAL


def test_it_leads_with_the_answer(visit):
    """Then come the ranking, the effect of each arm with Holm's p, and score against cost."""
    page = visit("fifty")
    expect(page.locator("h1")).to_contain_text("arm pe raises the score of 5 of 25 models")
    titles = page.locator("h2").all_inner_texts()
    assert titles[:3] == ["Ranking", "The effect of each arm", "Score against cost"]
    effect = page.locator("#effects tbody tr").first
    figures = ["+50.0", "+10.3 to +63.2", "<0.001", "0.012", "12", "0"]
    assert effect.locator(".number").all_inner_texts() == figures
    assert page.locator("#effects tbody .dot").count() == 5
    assert page.locator("#effects tbody .ring").count() == 20


def test_those_that_cannot_be_told_apart_share_a_rank(visit):
    for name, ranks in (("findings", ["1", "2"]), ("comparison", ["1", "1"])):
        assert visit(name).locator("#ranking tbody td:first-child").all_inner_texts() == ranks


def test_the_order_of_the_arguments_changes_nothing(pages):
    """Not the sign of a difference, nor any other byte."""
    assert pages["fifty"].read_bytes() == pages["fifty"].with_name("backward.html").read_bytes()


def test_fifty_labels_stay_short(visit):
    """All are ranked, but of their 1,225 pairs only the leader's are shown, and those folded."""
    page = visit("fifty")
    assert page.locator("#ranking tbody tr:visible").count() == 50
    assert page.locator("#leads tbody tr:visible").count() == 12
    page.locator("#leads").get_by_label("Show all 49").check()
    assert page.locator("#leads tbody tr:visible").count() == 49
    expect(page.locator("#leads")).to_contain_text("allows for the 1,225 tests")


def test_it_links_to_each_run_s_report(pages, visit):
    """By relative addresses, with no path of this machine. A run without one has its folder."""
    page = visit("comparison")
    addresses = [link.get_attribute("href") for link in page.locator("#runs a").all()]
    assert addresses == ["../other", "report.html", "../repeat"]
    assert str(pages["comparison"].parent.parent) not in page.inner_text("#runs")
    page = visit("findings")
    page.locator("#ranking").get_by_role("link", name="gpt-x").click()
    expect(page.locator("h1")).to_have_text("gpt-x")


def test_causes_and_suspects_are_across_models(visit):
    """Agreement between makers shows only here, since each run's own report has one model."""
    page = visit("findings")
    cause = page.locator("#causes tr", has_text="standard deduction").first
    assert cause.locator(".number").all_inner_texts()[1:] == ["2", "3"]
    suspect = page.locator(f'[id="suspect:h1/{FEDERAL}"]')
    expect(suspect).to_contain_text("2 of 2 models, of 2 makers, agree on $540")
    suspect.locator("summary").click()
    expect(suspect.locator(".why")).to_contain_text("why income_tax")
