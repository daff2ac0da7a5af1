"""`pilot variables`."""

import json

import pytest

pytestmark = pytest.mark.engine


def test_plain_words_need_no_quotes(pilot):
    """The table's first row is the variable, with how to use it."""
    code, out, _ = pilot("variables", "food", "stamps", "--limit", "3")
    header, _rule, *rows = out.splitlines()
    assert code == 0
    assert header.split() == ["name", "entity", "period", "type", "input", "label"]
    assert rows[0].split()[:5] == ["snap", "spm_unit", "month", "float", "no"]
    assert len(rows) == 3


def test_json_is_the_tools_own_result(pilot):
    """A program gets what a model would."""
    code, out, _ = pilot("variables", "taxable_interest", "--json")
    first = json.loads(out)["variables"][0]
    assert (code, first["name"], first["input"]) == (0, "taxable_interest_income", True)


def test_no_match_is_said(pilot):
    """An empty table would look like a fault."""
    assert pilot("variables", "???")[:2] == (0, "No variable matches.\n")


@pytest.mark.parametrize(
    ("arguments", "cause"), [((), "query: some text"), (("snap", "--limit", "0"), "limit: ")]
)
def test_bad_input_gets_one_line(pilot, arguments, cause):
    """It names the cause, and exits 2."""
    code, out, err = pilot("variables", *arguments)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert cause in err
