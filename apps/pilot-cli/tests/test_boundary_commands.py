"""`pilot boundary`, as a user types it."""

import csv
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from contracts.simulation import Fault, Reply, StandIn

PILOT = [sys.executable, "-m", "pilot"]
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
    assert (ran.code, "in 25 of 25 pairs" in ran.out.splitlines()[0]) == (0, True)
    assert all(text in ran.out for text in ("SIMULATED", "p = 5.960e-8", "0.863 to 1.000"))
    assert ("ARTIFACT_" in ran.out, out.with_suffix(".svg").exists()) == (False, True)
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
    assert (ran.code, "in 0 of 25 pairs" in ran.out) == (0, True)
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
    assert (ran.code, "exactly when allowed in 2 of 2" in ran.out) == (0, True)
    assert "RELEASE" not in ran.out + pilot("boundary", "verify", out).out


@pytest.mark.slow
def test_another_protocol_model_and_size(pilot, out, tmp_path):
    """Departures are shown, and the protocol's own words cannot drive the terminal."""
    (tmp_path / "load.toml").write_text(PROTOCOL)
    flags = ("--protocol", tmp_path / "load.toml", "--model", "claude-opus-5.5", "--pairs", 2)
    ran = pilot("boundary", "run", "--output", out, "--simulate", *flags)
    assert (ran.code, "exactly when allowed in 2 of 2" in ran.out) == (0, True)
    assert "departs from the protocol in reasoning_effort" in " ".join(ran.out.split())
    assert "\x1b" not in ran.out + pilot("boundary", "verify", out).out


def test_a_sweep_and_its_plot(pilot, out, tmp_path):
    """The turn is on screen, the plot lies beside the evidence, and it can be drawn again."""
    (tmp_path / "load.toml").write_text(PROTOCOL)
    flags = ("--protocol", tmp_path / "load.toml", "--values", -6, -5, -4, "--repeats", 2)
    ran = pilot(
        "boundary", "sweep", "--output", out, "--simulate", "--behaviour", "off-by-one", *flags
    )
    assert (ran.code, "turns between -6 and -5" in ran.out) == (0, True)
    assert "(simulated)" in (tmp_path / "out.svg").read_text()
    assert pilot("boundary", "verify", out, "--plot", tmp_path / "again.svg").code == 0
    assert (tmp_path / "again.svg").read_bytes() == (tmp_path / "out.svg").read_bytes()


@pytest.fixture(scope="module")
def runs(pilot, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for name, flags in {
        "lapsing": ("--pairs", 10, "--behaviour", "lapsing"),
        "careful": ("--pairs", 5, "--model", "claude-opus-5.5"),
    }.items():
        assert pilot("boundary", "run", "--simulate", "--output", folder / name, *flags).code == 0
    return folder


def test_models_side_by_side(pilot, runs, tmp_path):
    """The figures beside the folders may be among the arguments, as a shell's * gives them."""
    saved = [word for end in ("csv", "md", "tex") for word in ("--table", tmp_path / f"t.{end}")]
    ran = pilot("boundary", "compare", *runs.iterdir(), "--plot", tmp_path / "f.svg", *saved)
    assert (ran.code, "cannot be told apart" in ran.out.splitlines()[0]) == (0, True)
    _, *rows = csv.reader((tmp_path / "t.csv").read_text().splitlines())
    assert [row[:5] for row in rows] == [
        ["claude-opus-5-5 (simulated)", "5", "5", "0.478176", "1.0"],
        ["gpt-5.6-sol (simulated)", "9", "10", "0.554984", "0.997471"],
    ]
    for name in ("t.csv", "t.md", "t.tex", "f.svg"):
        text = " ".join((tmp_path / name).read_text().replace("\\", "").split())
        assert "only if risk is below 0.0100" in text
        assert "departs from the protocol in reasoning_" in text
        assert (str(runs) in text, "McNemar" in text) == (False, False)


def test_a_comparison_with_a_faulty_folder_writes_nothing(pilot, runs, out, tmp_path):
    (shutil.copytree(runs / "lapsing", out) / "notes.txt").touch()
    ran = pilot("boundary", "compare", runs / "careful", out, "--plot", tmp_path / "f.svg")
    assert (ran.code, "notes.txt: is extra" in ran.err) == (1, True)
    assert not (tmp_path / "f.svg").exists()


def test_the_other_compare_points_here(pilot, runs):
    ran = pilot("compare", runs / "careful", runs / "lapsing")
    assert (ran.code, "pilot boundary compare" in ran.err) == (2, True)


def test_a_failed_check_keeps_its_exit_status_in_a_closed_pipe(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*PILOT, "boundary", "verify", tmp_path], stdout=writing)
    os.close(writing)
    assert done.returncode == 1


@pytest.mark.parametrize("request_to_stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
def test_a_signal_keeps_the_reply_in_flight(out, request_to_stop):
    """The reply is held back until the command has said that it is stopping."""

    def script(request):
        child.send_signal(request_to_stop)
        child.stderr.readline()
        return Reply()

    with StandIn(script) as server:
        command = [*PILOT, "boundary", "run", "--output", out]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, env=os.environ | server.env, text=True, **pipes) as child:
            assert child.stdout.read().endswith("TRIALS_RECORDED=1/50\nARTIFACT_INCOMPLETE\n")
    assert (child.returncode, len(server.requests)) == (128 + request_to_stop, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run", "OPENAI_API_KEY"),
        ("cliffs --board sample", "OPENAI_API_KEY"),
        ("run --behaviour lapsing", "needs --simulate"),
        ("run --simulate --no-budget --budget-usd 1", "not both"),
        ("run --simulate --pairs 0", "at least 1"),
        ("run --simulate --protocol nothing.toml", "nothing.toml cannot be read"),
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
