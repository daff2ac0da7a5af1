"""An engine restored from its snapshot is the engine that a plain import gives."""

import pytest
from in_the_engine import alone, is_restored, parameter_metadata
from mixed_situations import mixed

from engine_bridge import Calculator
from engine_bridge._cache.identity import engine_identity
from engine_bridge._engine.describe import catalogue, law_digest
from engine_bridge._engine.snapshot import PROVEN

VARIABLES = ["household_net_income", "medicaid_category"]


def everything(calculator):
    situations = [situation for twist, situation in mixed(0, each=2) if twist == "two years"]
    calls = [calculator.normalize({"situation": s, "variables": VARIABLES}) for s in situations]
    return {
        "every parameter's history and every formula": calculator._in_engine(law_digest),
        "metadata": calculator._in_engine(parameter_metadata),
        "catalogue": calculator._in_engine(catalogue, 2026),
        "results": [calculator._in_engine(alone, c.situation, VARIABLES, "2026") for c in calls],
    }


@pytest.mark.skipif(engine_identity() != PROVEN, reason="this engine is always imported plainly")
def test_the_second_start_is_identical_to_the_first(tmp_path, monkeypatch):
    monkeypatch.setenv("PILOT_CACHE_DIR", str(tmp_path))
    with Calculator(workers=1) as first:
        assert not first._in_engine(is_restored)
        plain = everything(first)
    with Calculator(workers=1) as second:
        assert second._in_engine(is_restored)
        restored = everything(second)
    assert [part for part in plain if plain[part] != restored[part]] == []
