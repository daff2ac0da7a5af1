"""Every command says what the engine is busy with, on a terminal and in a log."""

import io
import logging
import sys

import pytest

from pilot._screens import engine_progress, terminal


class Terminal(io.StringIO):
    def isatty(self):
        return True


def report(text, seconds):
    facts = {"seconds": seconds, "loading": False}
    logging.getLogger("engine_bridge.progress").info(text, extra=facts)


@pytest.fixture
def silence(monkeypatch):
    monkeypatch.setattr(engine_progress, "LONGEST_SILENCE_SECONDS", 5)
    return lambda seconds: monkeypatch.setattr(engine_progress, "seconds_silent", lambda: seconds)


def test_a_log_gets_a_line_only_to_break_a_silence(capsys, silence):
    with engine_progress.engine_progress():
        silence(60)
        report("brief work", 1)
        report("long work", 6)
        silence(1)
        report("just after other output", 7)
    assert capsys.readouterr() == ("", "long work\n")


def test_a_terminal_gets_a_line_that_is_erased_before_other_output(monkeypatch):
    monkeypatch.setattr(sys, "stderr", screen := Terminal())
    with engine_progress.engine_progress():
        report("Loading", 1)
        terminal.warn("a message")
        report("Calculating", 2)
    assert screen.getvalue() == "Loading\r       \ra message\nCalculating\r           \r"


def test_a_command_shows_the_bridges_progress_and_warnings(pilot, monkeypatch, silence):
    def command(*_arguments, **_options):
        report("Calculating: 1 of 2", 6)
        logging.getLogger("engine_bridge").warning("sharing has stopped")

    silence(60)
    monkeypatch.setattr("pilot._cli.build_app", lambda: command)
    assert pilot("oracle") == (0, "", "Calculating: 1 of 2\nwarning: sharing has stopped\n")
