"""What `contracts` writes, `diagnose` reads, with no help from the app."""

import asyncio

import pytest

from contracts import Question, Task, load_card, run_tasks
from contracts.simulation import Call, Reply, StandIn
from diagnose import read_record


@pytest.mark.parametrize(
    ("fields", "label"), [(None, "gpt-6-sol"), ({"arm": "terse"}, "gpt-6-sol+terse")]
)
def test_a_transcripts_record_is_read_as_its_own_models(fields, label):
    """It is not taken for another model's, nor for a run with the calculator."""
    outputs = {"snap": {"value": 120, "explanation": "Ten a month. value = 120"}}
    with StandIn([Reply(calls=[Call("submit_outputs", {"outputs": outputs})])]) as server:
        card, task = server.card(load_card("gpt-6-sol")), Task("h1", "SNAP?", [Question("snap")])
        result = asyncio.run(run_tasks(card, [task], budget_usd=5, record_fields=fields))
    record = read_record(result.transcripts[0].to_record())
    assert (record.scenario_id, record.label, record.predictions) == ("h1", label, {"snap": 120})
    assert (record.totals.cost_usd, record.explained_by) == (result.spent_usd, "working")
