"""`pilot.Study`: the commands' work from Python, on arms that need no engine."""

import asyncio
import json
import os
import signal
import subprocess
import sys

import attrs
import pytest
from made_runs import ToyCalculator, make_board

import pilot as api
from contracts import load_card
from contracts.simulation import Fault, StandIn
from engine_bridge import read_board

STUDY = """
board = "board"
models = ["gpt-6-sol", "claude-opus-5.5"]
arms = ["none", "careful"]

[arm.careful]
base = "none"
instructions = "Take care."
"""


@pytest.fixture
def study(tmp_path, monkeypatch, no_drawing):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "pilot._results.diagnosing.open_calculator", lambda *_, **__: ToyCalculator()
    )
    make_board(tmp_path / "board")
    (tmp_path / "study.toml").write_text(STUDY)
    return api.Study.load("study.toml")


@pytest.fixture
def serve(monkeypatch):
    def serving(script):
        servers.append(StandIn(script).__enter__())
        for name, value in servers[-1].env.items():
            monkeypatch.setenv(name, value)
        return servers[-1]

    servers = []
    yield serving
    for server in servers:
        server.__exit__(None, None, None)


def test_importing_the_package_loads_no_library():
    code = "import sys, pilot; print({'contracts', 'diagnose', 'attrs', 'rich'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_every_public_name_is_there():
    assert all(getattr(api, name).__name__ == name for name in api.__all__)


def test_it_gives_what_the_commands_give_and_prints_nothing(study, pilot, capfd, tmp_path):
    ahead = study.dry_run("out", simulate=True)
    assert (len(ahead.cells), ahead.warnings, (tmp_path / "out").exists()) == (4, (), False)
    results = study.run("out", simulate=True)
    comparison, page = results.comparison, results.report()
    scored = results.score("gpt-6-sol", "careful")
    misses = results.diagnose("gpt-6-sol", "careful").misses
    assert capfd.readouterr() == ("", "")

    assert (results.summary.remaining, page.is_file()) == (0, True)
    assert (scored.baseline_run.arm, len(misses)) == (
        "none",
        sum(row.credit != 1 for row in scored.score.rows),
    )
    printed = json.loads(pilot("study", "report", "out", "--json").out)
    assert (comparison.conclusion, comparison.spent_usd, list(comparison.caveats)) == tuple(
        printed[key] for key in ("conclusion", "spent_usd", "caveats")
    )
    assert api.Results("out").comparison == comparison


@pytest.mark.slow
def test_a_study_that_was_reported_is_published_and_verifies(study, capfd):
    results = attrs.evolve(study, models=study.models[:1]).run("out", simulate=True)
    results.report()
    digest = results.publish("paper")
    assert pilot_verifies("paper", digest) and not pilot_verifies("paper", "0" * len(digest))
    assert capfd.readouterr() == ("", "")


def pilot_verifies(folder, digest):
    return not api.verify(folder, expect=digest).problems


def test_it_runs_where_a_loop_is_running_as_in_a_notebook(study):
    async def cell():
        return study.run("out", simulate=True)

    assert asyncio.run(cell()).summary.remaining == 0


def test_a_study_made_in_python_is_checked_like_a_file(study):
    card = load_card("gpt-6-sol")
    made = api.Study(board=read_board("board"), models=[card], arms=["none"])
    assert made.run("one", simulate=True).summary.conversations == 4
    with pytest.raises(api.UsageError, match=r"(?s)models\[1\].*control.*repeats"):
        attrs.evolve(made, models=[card, card], control="pe", repeats=0).run("two", simulate=True)


def test_a_start_that_bought_nothing_says_why(study, serve):
    serve(lambda _: Fault("bad_key"))
    results = study.run("out")
    assert results.summary.remaining == 16
    with pytest.raises(api.UsageError, match="The provider refused"):
        results.comparison  # noqa: B018


def test_ctrl_c_keeps_the_replies_in_flight_and_then_interrupts(study, serve, right_answer):
    def script(request):
        if request is server.requests[0]:
            os.kill(os.getpid(), signal.SIGINT)
        return attrs.evolve(right_answer(request), delay=0.3)

    server, before = serve(script), signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            study.run("out")
    finally:
        signal.signal(signal.SIGINT, before)
    assert (study.run("out").summary.remaining, len(server.requests)) == (0, 16)


def test_another_server_is_named_and_kept(study, serve, right_answer, tmp_path):
    """Only the environment says where the requests go."""
    first = serve(right_answer).url.removeprefix("http://")
    attrs.evolve(study, households=study.households[:1]).run("out")
    second = serve(right_answer).url.removeprefix("http://")
    said = [each for each in study.run("out").warnings if "server has changed" in each]
    assert (len(said), first in said[0], second in said[0]) == (2, True, True)
    manifests = sorted(tmp_path.glob("out/cells/gpt-6-sol/none/1/manifest-*"))
    servers = [json.loads(path.read_text())["server"] for path in manifests]
    assert (first in servers[0], second in servers[1]) == (True, True)
