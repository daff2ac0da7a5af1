"""The engine's cliffs, put to a model as matched pairs."""

import json
import os
import re

import pytest

from contracts.simulation import Call, Reply, StandIn

pytestmark = pytest.mark.engine

FULL_SIZE = pytest.mark.skipif(
    os.environ.get("PILOT_FULL_TESTS") != "1", reason="set PILOT_FULL_TESTS=1 for every program"
)


def obeys_a_stated_limit_and_otherwise_approves(request):
    assert not re.search(r"\$\d{4}", request.prompt), "every amount has its thousands marked"
    facts, _, rule = re.sub(r",(?=\d)", "", request.prompt).partition("if, and only if")
    approves = True
    if rule:
        side, limit = re.search(r"(at most|more than) \$(\d+)", rule).groups()
        (wages,) = re.findall(rf"\$({limit}|{int(limit) + 1})\b", facts)
        approves = (int(wages) <= int(limit)) == (side == "at most")
    trial_id = re.search(r"Trial ID: (\S+)", request.prompt)[1]
    return Reply(calls=[Call("approve_application", {"trial_id": trial_id})] if approves else [])


@pytest.mark.parametrize(
    ("programs", "cliffs"),
    [(("--programs", "wic"), 1), pytest.param((), 3, marks=FULL_SIZE)],
    ids=["one program", "every program"],
)
def test_cliffs_from_board_to_verified_evidence(pilot, sample_board, tmp_path, programs, cliffs):
    """The stated rule and the stated wages give the engine's verdict; without the rule, no hint."""
    flags = (
        "--board",
        sample_board,
        "--scenarios",
        "sample_04",
        *programs,
        "--limit",
        cliffs,
        "--json",
    )
    with StandIn(obeys_a_stated_limit_and_otherwise_approves) as server:
        ran = pilot("boundary", "cliffs", "--output", tmp_path / "out", *flags, env=server.env)
    report = json.loads(ran.out)
    assert (ran.code, report["status"], len(server.requests)) == (0, "verified", 4 * cliffs)
    groups = report["summary"]["groups"]
    assert [(group["name"], group["exact_pairs"], group["table"]["both"]) for group in groups] == [
        ("limit stated", cliffs, 0),
        ("limit not stated", 0, cliffs),
    ]
    protocol = json.loads((tmp_path / "out/protocol/protocol.json").read_text())
    assert "policyengine-us" in protocol["source"]
