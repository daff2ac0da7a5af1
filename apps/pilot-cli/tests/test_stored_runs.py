"""A run directory tells the truth after edits, old copies, crashes and refused starts."""

import json
import os
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from made_runs import IDS, REFERENCES, make_board

from contracts import Prices
from contracts.simulation import Fault, Reply, StandIn

PRICES = Prices(input=1, output=10)
RIGHT_HOUSEHOLDS = ("h1", "h3")
FULL = os.environ.get("PILOT_FULL_TESTS") == "1"


class World:
    """A board, a card and a server whose model needs a nudge and gets two households right."""

    def __init__(self, pilot, folder):
        self.pilot, self.folder, self.run = pilot, folder, folder / "run"
        self.board = make_board(folder / "board")
        prompts = [{"scenario_id": id, "tool": id, "json": id} for id in IDS]
        (self.board / "prompts.jsonl").write_text("\n".join(map(json.dumps, prompts)))
        self.server, self.received = StandIn(self.reply), Counter()
        self.ending, self.requests_left, self.lost_usd = None, 0, 0.0

    def reply(self, request):
        self.requests_left -= 1
        if self.ending and self.requests_left < 0:
            if self.ending == "crash":
                # The disk as a kill would leave it now, with this request billed in full.
                shutil.copytree(self.run, self.folder / "crashed")
                self.lost_usd += request.max_tokens * PRICES.output / 1e6
            return Fault("no_credit")
        self.received[request.prompt, request.turn] += 1
        if request.turn == 0:
            return Reply("Let me think.", output_tokens=request.max_tokens - 500)
        error = 0 if request.prompt in RIGHT_HOUSEHOLDS else 100
        outputs = {
            key: {"value": v, "explanation": f"value = {v}"}
            for key, right in REFERENCES.items()
            for v in [1 - bool(error) if key.endswith("eligible") else right + error]
        }
        return Reply(json.dumps({"outputs": outputs}), output_tokens=request.max_tokens - 500)

    def start(self, *flags, ending=None, after=0, **card):
        self.ending, self.requests_left = ending, after
        fields = {"name": "m", "api": "chat", "contract": "json", "output_budget": 10_000, **card}
        lines = [f"{key} = {json.dumps(value)}" for key, value in fields.items()]
        lines += [f'base_url = "{self.server.url}/v1"', "[prices]", "input = 1", "output = 10"]
        (self.folder / "card.toml").write_text("\n".join(lines))
        result = self.pilot(
            *("run", "--board", self.board, "--model", self.folder / "card.toml"),
            *("--arm", "none", "--out-dir", self.run, "--workers", 1, *flags),
        )
        if (self.folder / "crashed").exists():
            shutil.rmtree(self.run)
            (self.folder / "crashed").rename(self.run)
        return result

    def score(self):
        return self.pilot("score", self.run, "--board", self.board, "--json")

    def make_right(self, household):
        path = self.run / f"households/{household}.json"
        edit = {"status": "complete", "error": None, "predictions": REFERENCES}
        path.write_text(json.dumps(json.loads(path.read_text()) | edit))

    def files(self):
        return {path: path.read_bytes() for path in self.run.rglob("*.json*") if path.is_file()}

    @property
    def bill(self):
        return self.lost_usd + sum(each.cost_usd(PRICES) for each in self.server.bills)


@pytest.fixture
def world(pilot, tmp_path):
    world = World(pilot, tmp_path)
    with world.server:
        yield world


def exact(result):
    return json.loads(result.out)["summary"][-1]["weighted_exact"]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda world: world.make_right("h2"),
        lambda world: (world.run / "households/h2.json").unlink(),
        lambda world: (world.run / "households/h2.json").write_text(""),
    ],
    ids=["edited", "deleted", "emptied"],
)
def test_the_score_is_the_journals(world, spoil):
    """The record is named, and the next start writes it again for nothing."""
    world.start()
    before = world.files()
    spoil(world)
    scored = world.score()
    assert (exact(scored), "h2" in scored.err) == (0.5, True)
    assert (world.start().code, len(world.server.requests)) == (0, 8)
    assert before[world.run / "households/h2.json"] in world.files().values()


@pytest.mark.parametrize(
    ("removed", "missing"),
    [
        ((), "the replies for h3, the replies for h4"),
        (("households/h[34].json",), "says were spent"),
        (("households/h[34].json", "run-summary-*"), "start 2 of the run"),
    ],
)
def test_an_older_journal_is_refused(world, removed, missing):
    """Any newer file beside it gives it away. Nothing is sent, and nothing is overwritten."""
    world.start("--limit", 2)
    older = (world.run / "journal.jsonl").read_bytes()
    world.start()
    (world.run / "journal.jsonl").write_bytes(older)
    for path in [path for pattern in removed for path in world.run.glob(pattern)]:
        path.unlink()
    before = world.files()
    result = world.start()
    assert (result.code, missing in result.err) == (2, True)
    assert (len(world.server.requests), world.files()) == (8, before)
    assert removed or world.score().code == 2


@pytest.mark.parametrize("left", [b"", b"\0" * 64, b'{"format": 1, "mod'])
def test_a_manifest_lost_to_a_power_cut_strands_nothing(world, left):
    """The journal still knows whose run it is, and its cap."""
    world.start("--limit", 2, "--budget-usd", 7)
    next(world.run.glob("manifest-*")).write_bytes(left)
    assert "holds a run of m, not other" in world.start(name="other", model_id="m").err
    result = world.start("--json")
    assert (result.code, json.loads(result.out)["budget_usd"]) == (0, 7)
    assert exact(world.pilot("score", world.run, "--json")) == 0.5


def test_a_refused_start_leaves_nothing(world):
    """Not a manifest of the card that was refused, nor a cap that never held."""
    world.start("--limit", 1)
    before = world.files()
    result = world.start("--budget-usd", 900, system="Hurry.")
    assert (result.code, "another system" in result.err, world.files()) == (2, True, before)


def test_the_last_cap_stands_until_a_flag_changes_it(world):
    """Switching it off holds for that start alone."""

    def cap(*flags):
        return json.loads(world.start("--json", *flags).out)["budget_usd"]

    assert (cap("--budget-usd", 0.6), cap(), cap("--dry-run")) == (0.6, 0.6, 0.6)
    assert 0 < world.bill <= 0.6
    assert (cap("--no-budget", "--limit", 1), cap()) == (None, 0.6)
    assert (cap("--budget-usd", 2), cap()) == (2, 2)


STARTS = st.tuples(
    st.just("start"),
    st.sampled_from([None, None, 0.55, 0.8, 5.0]),
    st.sampled_from([None, "stop", "crash", "crash"]),
    st.integers(0, 3),
)
RESTORES = st.tuples(
    st.just("restore"), st.integers(0, 5), st.sampled_from(["journal", "households", "run-", ""])
)
EDITS = st.tuples(st.just("edit"), st.sampled_from(IDS))


@pytest.mark.slow
@settings(
    max_examples=400 if FULL else 20,
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(first=STARTS, later=st.lists(STARTS | RESTORES | EDITS, min_size=3, max_size=7))
def test_any_history_keeps_the_bill_and_the_score_true(pilot, first, later):
    """After any starts, stops, crashes, edits and restored older files, no reply is bought twice,
    the bill is within the cap, and the score is the journal's or the command refuses."""
    with tempfile.TemporaryDirectory() as folder:
        world, copies, cap = World(pilot, Path(folder)), [], 50
        with world.server:
            for action, *details in [first, *later, ("start", None, None, 0)]:
                if action == "start":
                    budget, ending, after = details
                    before, flags = world.bill, ("--budget-usd", budget) if budget else ()
                    result = world.start(*flags, ending=ending, after=after)
                    assert result.code != 2 or "is older than" in result.err
                    cap = budget if budget and result.code != 2 else cap
                    assert world.bill <= max(cap, before)
                    assert max(world.received.values(), default=0) <= 1
                    copies.append(world.files())
                elif action == "restore":
                    for path, content in copies[details[0] % len(copies)].items():
                        if path.relative_to(world.run).as_posix().startswith(details[1]):
                            path.write_bytes(content)
                elif (world.run / f"households/{details[0]}.json").exists():
                    world.make_right(details[0])
                if (scored := world.score()).code != 2:
                    answered = [id for id, turn in world.received if turn == 1]
                    right = sum(id in RIGHT_HOUSEHOLDS for id in answered)
                    assert exact(scored) == pytest.approx(right / len(answered))
