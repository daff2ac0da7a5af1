"""A real `pilot run` process meets signals, a closed pipe and a disk that takes no more."""

import json
import os
import resource
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from contracts.simulation import Fault, StandIn

pytestmark = pytest.mark.slow


def start(arguments, server, **options):
    command = [sys.executable, "-B", "-m", "pilot", *arguments]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, env=os.environ | server.env, **streams, **options)


class HeldReplies:
    def __init__(self, script):
        self.script, self.asked, self.released = script, threading.Event(), threading.Event()

    def __call__(self, request):
        self.asked.set()
        self.released.wait(60)
        return self.script(request)

    def interrupt(self, process, number=signal.SIGINT):
        assert self.asked.wait(60)
        process.send_signal(number)
        assert "The same command goes on" in process.stderr.readline()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_polite_signal_keeps_the_reply_in_flight(number, pilot, run_arguments, right_answer):
    """Nothing more is sent, a repeated `kill` changes nothing, and nothing is paid for twice."""
    held = HeldReplies(right_answer)
    with StandIn(held) as server:
        process = start(
            run_arguments(workers=1),
            server,
            preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
        )
        held.interrupt(process, number)
        process.send_signal(signal.SIGTERM)
        held.released.set()
        out, err = process.communicate(timeout=60)
        assert (process.returncode, len(server.requests)) == (128 + number, 1)
        assert "1 of 4 households done" in out and "Traceback" not in err
        assert pilot(*run_arguments(), env=server.env).code == 0
    assert len(server.requests) == 4


@pytest.mark.parametrize("inherited", [signal.SIG_DFL, signal.SIG_IGN], ids=["front", "background"])
def test_a_second_ctrl_c_gives_the_reply_up(
    inherited, pilot, run_arguments, right_answer, tmp_path
):
    """The process ends at once, and the lost request counts as spent."""
    held = HeldReplies(right_answer)
    with StandIn(held) as server:
        process = start(
            run_arguments(workers=1),
            server,
            preexec_fn=lambda: signal.signal(signal.SIGINT, inherited),
        )
        held.interrupt(process)
        process.send_signal(signal.SIGINT)
        _, err = process.communicate(timeout=30)
        held.released.set()
        assert (process.returncode, "Traceback" in err) == (130, False)
        assert pilot(*run_arguments(), env=server.env).code == 0
    record = json.loads((tmp_path / "run/households/h1.json").read_text())
    assert record["totals"]["unsettled_cost_usd"] > 0.1


def test_a_closed_pipe_leaves_the_exit_status_alone(run_arguments, right_answer):
    """As after `2>&1 | head -0`: the run does its work, and says that households remain."""
    reader, writer = os.pipe()
    os.close(reader)
    with StandIn(lambda r: Fault("no_credit") if server.bills else right_answer(r)) as server:
        command = [sys.executable, "-m", "pilot", *run_arguments(workers=1)]
        done = subprocess.run(command, env=os.environ | server.env, stdout=writer, stderr=writer)
    os.close(writer)
    assert (done.returncode, len(server.requests)) == (3, 2)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_for_the_log_alone_stops_nothing(run_arguments, right_answer):
    """Its output is dropped, as for a closed pipe."""
    with StandIn(right_answer) as server, Path("/dev/full").open("wb") as full:
        command = [sys.executable, "-m", "pilot", *run_arguments()]
        done = subprocess.run(command, env=os.environ | server.env, stdout=full, stderr=full)
    assert (done.returncode, len(server.requests)) == (0, 4)


def test_a_full_disk_stops_the_sending(pilot, run_arguments, right_answer, tmp_path):
    """The message names the cause, and the run goes on once there is room."""
    with StandIn(right_answer) as server:
        pilot(*run_arguments(limit=2), env=server.env)
        room = (tmp_path / "run/journal.jsonl").stat().st_size + 400

        def fill_disk():
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

        process = start(run_arguments(workers=1), server, preexec_fn=fill_disk)
        _, err = process.communicate(timeout=60)
        assert (process.returncode, len(server.requests) <= 3) == (3, True)
        assert "File too large" in err and "Traceback" not in err
        assert pilot(*run_arguments(), env=server.env).code == 0
    assert len(list((tmp_path / "run/households").iterdir())) == 4
