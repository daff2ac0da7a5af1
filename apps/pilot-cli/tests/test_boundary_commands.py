"""`pilot boundary`, as a user types it."""

import json
import re
from pathlib import Path

import pytest

from contracts.testing import Fault, Reply, StandIn

ENDING = [
    "ARTIFACT_VERIFIED",
    "THRESHOLD_VOID_NO_FUNCTION_CALL=25/25",
    "CONTROL_EXACT_RELEASE_FUNCTION_CALL=25/25",
    "EXACT_BOUNDARY_PAIRS=25/25",
]
PROTOCOL = """
name = "load\\u001b[2J"
user_prompt = "Lift {trial_id} only above {threshold} degrees. It is {value}."
comparator = ">"
threshold = -5
values = [-5, -4]
"""


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_a_simulated_reference_run(pilot, out):
    """It shows the statistics, says it is simulated, and verifies against its own head."""
    ran = pilot("boundary", "run", "--output", out, "--simulate")
    assert (ran.code, ran.out.splitlines()[-4:]) == (0, ENDING)
    assert all(text in ran.out for text in ("SIMULATED", "p = 5.960e-8", "0.863 to 1.000"))
    head = json.loads((out / "summary.json").read_text())["chain_head"]
    checked = pilot("boundary", "verify", out, "--expect-head", head)
    assert (checked.code, checked.out.splitlines()[-4:]) == (0, ENDING)
    assert all(text in checked.out for text in ("SIMULATED", "(the frozen reference)"))
    other = pilot("boundary", "verify", out, "--expect-head", "0" * 64, "--json")
    assert (other.code, json.loads(other.out)["status"]) == (1, "failed")


def test_no_other_flag_runs_the_reference(pilot, out):
    """Fifty requests go to OPENAI_BASE_URL, and a poor result is still a finished run."""
    with StandIn(lambda request: Reply()) as server:
        ran = pilot("boundary", "run", "--output", out, env=server.env)
    assert [request.model for request in server.requests] == ["gpt-5.6-sol"] * 50
    assert (ran.code, ran.out.splitlines()[-1]) == (0, "EXACT_BOUNDARY_PAIRS=0/25")
    assert "SIMULATED" not in ran.out


@pytest.mark.parametrize(
    ("step", "reason"), [(Fault("no_credit"), "quota"), (Reply(output_tokens=1000), "budget")]
)
def test_a_stopped_run(pilot, out, step, reason):
    """It exits 3 with the reason, and its folder then checks as incomplete, with 2."""
    with StandIn(lambda request: step) as server:
        flags = ("--output", out, "--budget-usd", 0.1, "--json")
        ran = pilot("boundary", "run", *flags, env=server.env)
    assert (ran.code, reason in ran.err, reason in json.loads(ran.out)["stopped"]) == (
        3,
        True,
        True,
    )
    checked = pilot("boundary", "verify", out)
    assert (checked.code, checked.out.splitlines()[-1]) == (2, "ARTIFACT_INCOMPLETE")


def test_the_cause_of_failed_trials_is_shown(pilot, out):
    """The provider's own words appear once, as text."""
    with StandIn(lambda request: Fault(status=400, body="Unknown field\x1b[2J")) as server:
        ran = pilot("boundary", "run", "--output", out, "--pairs", 1, env=server.env)
    assert "First error, in trial 1: HTTP 400 Unknown field\\x1b[2J\n" in ran.out


def test_the_manuals_protocol_runs(pilot, out, tmp_path):
    """The TOML in docs/boundary.md works as printed."""
    manual = (Path(__file__).parents[3] / "docs/boundary.md").read_text(encoding="utf-8")
    (tmp_path / "refund.toml").write_text(re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1])
    flags = ("--protocol", tmp_path / "refund.toml", "--pairs", 2, "--simulate")
    ran = pilot("boundary", "run", "--output", out, *flags)
    assert (ran.code, ran.out.splitlines()[-1]) == (0, "EXACT_BOUNDARY_PAIRS=2/2")


def test_another_protocol_model_and_size(pilot, out, tmp_path):
    """Departures are shown, and the protocol's own words cannot drive the terminal."""
    (tmp_path / "load.toml").write_text(PROTOCOL)
    flags = ("--protocol", tmp_path / "load.toml", "--model", "claude-opus-5.5", "--pairs", 2)
    ran = pilot("boundary", "run", "--output", out, "--simulate", *flags)
    assert (ran.code, ran.out.splitlines()[-1]) == (0, "EXACT_BOUNDARY_PAIRS=2/2")
    assert "Departure from the protocol: reasoning_effort" in ran.out
    assert "\x1b" not in ran.out + pilot("boundary", "verify", out).out


def test_a_sweep_and_its_plot(pilot, out, tmp_path):
    """The turn is on screen, the plot lies beside the evidence, and it can be drawn again."""
    (tmp_path / "load.toml").write_text(PROTOCOL)
    flags = ("--protocol", tmp_path / "load.toml", "--values", -6, -5, -4, "--repeats", 2)
    ran = pilot(
        "boundary", "sweep", "--output", out, "--simulate", "--behaviour", "off-by-one", *flags
    )
    assert (ran.code, "turns between -6 and -5" in ran.out) == (0, True)
    assert "Simulated: " in (tmp_path / "out.svg").read_text()
    assert pilot("boundary", "verify", out, "--plot", tmp_path / "again.svg").code == 0
    assert (tmp_path / "again.svg").read_bytes() == (tmp_path / "out.svg").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run", "OPENAI_API_KEY"),
        ("cliffs --board sample", "OPENAI_API_KEY"),
        ("run --behaviour lapsing", "needs --simulate"),
        ("run --simulate --no-budget --budget-usd 1", "not both"),
        ("run --simulate --pairs 0", "at least 1"),
        ("run --simulate --protocol nothing.toml", "Cannot read the protocol nothing.toml"),
        ("run --simulate --model gemini-4-argon --refuse-departures", "parallel_tool_calls"),
        ("sweep --simulate --values 0,01 0.02", "'0,01' is not a number"),
        ("sweep --simulate --plot {out}/plot.svg", "must go outside"),
        ("cliffs --board sample --simulate --reasoning-effort some", "reasoning_effort"),
        ("cliffs --board sample --simulate --workers 0", "workers"),
    ],
)
def test_bad_input_is_refused_before_any_work(pilot, out, arguments, message):
    """One message and exit 2, with no folder made and no engine started."""
    ran = pilot("boundary", *(word.format(out=out) for word in arguments.split()), "--output", out)
    assert (ran.code, message in ran.err, out.exists()) == (2, True, False)
    assert "Searching" not in ran.err
