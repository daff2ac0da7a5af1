"""`pilot why`, on the sample board."""

import json

import pytest

from engine_bridge import read_board

pytestmark = pytest.mark.engine


@pytest.fixture(scope="module")
def worker(sample_board):
    return next(h for h in read_board(sample_board).households if h.references["payroll_tax"])


def test_the_screen_and_the_json_show_the_way_to_the_reference(pilot, sample_board, worker):
    asked = ("why", worker.id, "Payroll_Tax", "--board", sample_board)
    screen, content = pilot(*asked), json.loads(pilot(*asked, "--json", "--depth", "1").out)
    assert screen.code == 0
    assert screen.out.startswith(f"{worker.id} ({worker.state}, 2026): payroll_tax\nThe reference")
    assert "This engine gives" not in screen.out
    assert "6.2%" in screen.out
    assert content["engine"] == pytest.approx(worker.references["payroll_tax"], abs=0.01)
    assert {line["depth"] for line in content["lines"]} == {0, 1}


@pytest.mark.parametrize(
    ("scenario", "more", "cause"),
    [
        ("nobody", ["snap"], "has no scenario"),
        (None, ["food_stamps"], "The outputs are federal_income_tax"),
        (None, ["snap", "--depth", "-1"], "--depth"),
        (None, ["ssi", "--person", "nobody"], "is none of head"),
    ],
)
def test_a_mistake_is_one_message(pilot, sample_board, worker, scenario, more, cause):
    result = pilot("why", scenario or worker.id, *more, "--board", sample_board)
    assert (result.code, result.out) == (2, "")
    assert cause in result.err
