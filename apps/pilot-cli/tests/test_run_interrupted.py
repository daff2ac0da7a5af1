"""A real `pilot run` process meets Ctrl-C and a disk that takes no more."""

import json
import os
import resource
import signal
import subprocess
import sys
import threading

import pytest

from contracts.testing import StandIn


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

    def interrupt(self, process):
        assert self.asked.wait(60)
        process.send_signal(signal.SIGINT)
        assert "The same command goes on" in process.stderr.readline()


def test_ctrl_c_keeps_the_reply_in_flight(pilot, run_arguments, right_answer, tmp_path):
    """Nothing more is sent, and the next start pays for nothing twice."""
    held = HeldReplies(right_answer)
    with StandIn(held) as server:
        process = start(run_arguments(workers=1), server)
        held.interrupt(process)
        held.released.set()
        out, err = process.communicate(timeout=60)
        assert (process.returncode, len(server.requests)) == (130, 1)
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
