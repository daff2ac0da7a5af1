"""The manual agrees with the product."""

import re
import shlex
from pathlib import Path

import pytest
from command_reference import PAGE, command_reference

from pilot._cli import build_app

PROJECT = Path(__file__).resolve().parents[1]
PAGES = [PROJECT / "README.md", *PROJECT.glob("docs/*.md"), *PROJECT.glob("*/*/README.md")]
PAGES = sorted(page for page in PAGES if not page.relative_to(PROJECT).parts[0].startswith("."))
COMMAND = re.compile(r"^(?:\$ )?(?:uv run )?pilot ((?:.*\\\n)*.*)", re.MULTILINE)


def blocks(page):
    return re.findall(r"```(?:console|sh|bash)\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def test_the_command_reference_is_current():
    """`uv run nox -s commands` writes it again."""
    assert PAGE.read_text("utf-8") == command_reference()


def test_the_command_reference_lists_no_negative_flag():
    """No command takes one, and the reference once gave them to the commands of a group."""
    assert not re.findall(r", --(?:no|empty)-[\w-]+", PAGE.read_text("utf-8"))


@pytest.mark.parametrize(
    "line",
    sorted({line for page in PAGES for text in blocks(page) for line in COMMAND.findall(text)}),
)
def test_a_documented_command_is_accepted(line):
    """Its command and flags exist, and none that is required is missing."""
    words = shlex.split(re.split(r" [|>] ", line.replace("\\\n", " "))[0], comments=True)
    command, _, _ = build_app().parse_args(words, exit_on_error=False)
    assert callable(command)


def anchors(page):
    """The address of each heading, as GitHub makes it."""
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_links_lead_somewhere():
    """Every relative link names a file of the project, and a heading that it has."""
    broken = [
        (page.name, link)
        for page in [*PAGES, PROJECT / "CHANGELOG.md", PROJECT / "benchmarks/README.md"]
        for link in re.findall(r"\]\((?!https?:)([^)]+)", page.read_text("utf-8"))
        if not leads_somewhere(page, link)
    ]
    assert broken == []
