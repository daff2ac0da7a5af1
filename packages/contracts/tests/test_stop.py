"""A signal stops the sending, and the replies in flight are kept."""

import os
import signal

import pytest
from talking import CHAT, answer, make_task

from contracts import Stop, run_tasks
from contracts.simulation import StandIn


def test_a_signal_keeps_the_reply_in_flight_and_can_be_passed_on():
    def script(_):
        os.kill(os.getpid(), signal.SIGINT)
        return answer(CHAT, delay=0.5)

    told, tasks = [], [make_task(name) for name in "abc"]
    stop, before = Stop(told.append), signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with StandIn(script) as server:
            work = run_tasks(server.card(CHAT), tasks, budget_usd=5, workers=1, stop=stop)
            result = stop.run(work)
        with pytest.raises(KeyboardInterrupt):
            stop.pass_on()
    finally:
        signal.signal(signal.SIGINT, before)
    assert (result.remaining, stop.exit_status, len(told)) == (("b", "c"), 130, 1)
