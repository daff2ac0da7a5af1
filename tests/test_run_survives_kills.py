"""SIGKILL a real `pilot run` again and again, and it ends where an unbroken run does."""

import json
import os
import random
import signal
import subprocess
import sys
import threading
from collections import Counter

import pytest

from contracts import list_prices, load_card
from contracts.simulation import StandIn
from engine_bridge import read_board
from pilot._run.simulation.model import SimulatedModel

WORKERS = 2
KILLS = 7 if os.environ.get("PILOT_FULL_TESTS") == "1" else 2

pytestmark = pytest.mark.engine


class Killer:
    """Plays the model, and kills the process a few milliseconds after its nth request."""

    def __init__(self, model):
        self.model, self.lock = model, threading.Lock()
        self.process, self.countdown, self.pause = None, 0, 0

    def __call__(self, request):
        with self.lock:
            self.countdown -= 1
            if self.countdown == 0:
                threading.Timer(self.pause, self.process.kill).start()
        return self.model(request)


def outcomes(run):
    records = (json.loads(path.read_text()) for path in (run / "households").glob("*.json"))
    return {
        record["scenario_id"]: (
            record["status"],
            record["predictions"],
            [[(c["arguments"], c["result"]) for c in turn["calls"]] for turn in record["turns"]],
        )
        for record in records
    }


@pytest.mark.parametrize("model", ["gpt-6-sol", "claude-opus-5.5", "gemini-4-argon"])
def test_a_killed_run_goes_on_in_mid_conversation(pilot, sample_board, tmp_path, model):
    """The same answers and calls; only requests in flight are repeated, and all are counted."""
    card, chance = load_card(model), random.Random(model)
    script = SimulatedModel(read_board(sample_board), card)
    run = ["run", "--board", str(sample_board), "--model", model, "--workers", str(WORKERS)]
    with StandIn(script) as unbroken:
        assert pilot(*run, "--out-dir", tmp_path / "unbroken", env=unbroken.env).code == 0

    killer, again = Killer(script), [*run, "--out-dir", str(tmp_path / "killed")]
    with StandIn(killer) as server:
        for _ in range(KILLS):
            killer.countdown, killer.pause = chance.randint(2, 3), chance.choice([0, 0.003, 0.008])
            command = [sys.executable, "-m", "pilot", *again]
            killer.process = subprocess.Popen(command, env=os.environ | server.env)
            assert killer.process.wait(timeout=120) == -signal.SIGKILL
        killer.countdown = -1
        last = pilot(*again, "--json", env=server.env)

    assert (last.code, server.rejections) == (0, [])
    assert outcomes(tmp_path / "killed") == outcomes(tmp_path / "unbroken")
    journal = (tmp_path / "killed/journal.jsonl").read_text().splitlines()
    events = Counter(json.loads(line).get("event") for line in journal)
    assert events["replied"] == len(unbroken.requests)
    assert len(server.requests) <= events["sent"] <= events["replied"] + KILLS * WORKERS
    billed = sum(bill.cost_usd(list_prices(card)) for bill in server.bills)
    assert json.loads(last.out)["spent_usd"] >= billed - 1e-9
