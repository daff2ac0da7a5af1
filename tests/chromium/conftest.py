import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from . import made_pages

expect.set_options(timeout=15_000)
LOCAL = ("file:", "data:", "blob:")


# Playwright keeps an event loop running while it is open, and later tests start their own.
@pytest.fixture(scope="package")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("Chromium is not installed: apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="package")
def pages(tmp_path_factory, pilot):
    """Each kind of page, built once."""
    run = made_pages.with_the_tool(tmp_path_factory.mktemp("tool"), pilot)
    published = made_pages.from_predictions(tmp_path_factory.mktemp("by-hand"), pilot)
    fifty = made_pages.fifty_labels(tmp_path_factory.mktemp("fifty"), pilot)
    return {
        "report": run / "report.html",
        "comparison": run / "comparison.html",
        "marked": published / "models/gpt-x/report.html",
        "findings": published / "report.html",
        "fifty": fifty / "forward.html",
        "seven": fifty / "seven.html",
        "audit": made_pages.audit(tmp_path_factory.mktemp("audit")),
        "pair": fifty / "pair.html",
    }


@pytest.fixture
def visit(browser, pages):
    """Open a page offline. Any error in it, or any request but for a file, fails the test."""
    contexts, faults = [], []

    def open_page(name, fragment="", **options):
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda r: r.url.startswith(LOCAL) or faults.append(r.url))
        page.goto(pages.get(name, name).as_uri() + fragment)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
