"""An offered answer tool and outputs a few at a time, from a card to a verified publication."""

import json
import re
from pathlib import Path

from made_runs import REFERENCES, ToyCalculator, make_board

from contracts.simulation import StandIn

CARD = """
name = "{name}"
vendor = "openai"
model_id = "gpt-6-sol"
tool_choice = "auto"
outputs_at_a_time = 1
"""


def test_a_run_in_parts_is_scored_shown_and_never_pooled(
    pilot, run_arguments, right_answer, tmp_path
):
    (card := tmp_path / "card.toml").write_text(CARD.format(name="gpt-6-sol"))
    with StandIn(right_answer) as server:
        assert pilot(*run_arguments(model=card), env=server.env).code == 0
        named = [[key for key in REFERENCES if f"- {key}:" in r.prompt] for r in server.requests]
        pilot(*run_arguments(out_dir=tmp_path / "whole"), env=server.env)
        changed = pilot(*run_arguments(), env=server.env)

    assert sorted(named) == sorted([key] for key in [*REFERENCES] * 4)
    assert (changed.code, "tool_choice, outputs_at_a_time" in changed.err) == (2, True)
    score = json.loads(pilot("score", "--out-dir", tmp_path / "run", "--json").out)
    assert score["summary"][-1]["weighted_exact"] == 1
    shown = pilot("show", "--out-dir", tmp_path / "run", "--scenario", "h1").out
    assert len(re.findall(r"Prompt of part \d", shown)) == len(REFERENCES)
    compared = pilot("compare", tmp_path / "run", tmp_path / "whole", "--json").out
    assert "gpt-6-sol [outputs_at_a_time=1, tool_choice=auto]" in compared


def test_a_rehearsal_in_parts_is_published_and_verified(pilot, tmp_path, monkeypatch, no_drawing):
    """The scripted model gives the same answers however it is asked."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "pilot._results.diagnosing.open_calculator", lambda *_, **__: ToyCalculator()
    )
    make_board(tmp_path / "board")
    Path("card.toml").write_text(CARD.format(name="gpt-6-sol"))
    for folder, model in (("parts", "card.toml"), ("whole", "gpt-6-sol")):
        Path("study.toml").write_text(f'board = "board"\nmodels = ["{model}"]\narms = ["none"]')
        assert pilot("study", "run", "study.toml", "--out-dir", folder, "--simulate").code == 0
    parts, whole = (
        [json.loads(p.read_text()) for p in sorted(Path(folder).rglob("households/*.json"))]
        for folder in ("parts", "whole")
    )

    assert [len(record["parts"]) for record in parts] == [len(REFERENCES)] * 4
    assert [r["predictions"] for r in parts] == [r["predictions"] for r in whole]
    assert pilot("study", "report", "parts").code == 0
    assert pilot("publish", "parts", "--output", "paper").code == 0
    assert pilot("verify", "paper").code == 0


def test_a_dry_run_leads_with_the_likely_cost_and_the_cap(pilot, run_arguments):
    lines = pilot(*run_arguments("--dry-run", budget_usd=7)).out.splitlines()
    assert lines[1].startswith("Likely cost: $")
    assert "$7.00" in lines[2]
