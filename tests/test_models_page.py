"""docs/models.md says what the code does."""

import re
from pathlib import Path

import attrs

from contracts import ModelCard, check_ready, load_card

PAGE = (Path(__file__).parents[1] / "docs" / "models.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def test_each_card_can_run_under_a_budget(tmp_path, monkeypatch):
    """It loads, has a price, and needs no key but the one that the page names."""
    monkeypatch.setenv("ACME_API_KEY", "fake")
    monkeypatch.setenv("OPENAI_API_KEY", "fake")
    monkeypatch.setenv("ACME_TEAM", "fake")
    names = []
    for text in blocks("toml"):
        (tmp_path / "card.toml").write_text(text)
        card = load_card(tmp_path / "card.toml")
        check_ready(card, budget_usd=5)
        names.append(card.name)
    assert names == ["acme-large", "gpt-6-sol-high", "gpt-6-sol-in-threes", "local"]


def test_every_field_is_in_the_table():
    """A new field cannot go undocumented."""
    first_cells = " ".join(re.findall(r"^\| (`.*?) \|", PAGE, re.MULTILINE))
    assert set(attrs.fields_dict(ModelCard)) <= set(re.findall(r"\w+", first_cells))


def test_the_stand_in_example_runs():
    """It makes its own assertions."""
    (example,) = blocks("python")
    names = {}
    exec(example, names)
    assert names["result"].remaining == ()
