"""A paid reply is never lost in silence when the journal's disk fills."""

import errno
import threading
from io import FileIO

import pytest
from talking import CHAT, answer, billed, make_task, start

from contracts._journal import file as journal_file
from contracts._journal.spare import Spare
from contracts.simulation import StandIn

TASKS = [make_task(f"t{number}") for number in range(12)]


@pytest.fixture
def full(monkeypatch):
    """While it is set, the journal takes the start of one more line, and nothing after that."""
    is_full, last_bytes = threading.Event(), [7]

    class FillingFile(FileIO):
        def write(self, data):
            if not is_full.is_set():
                return super().write(data)
            if last_bytes:
                return super().write(data[: last_bytes.pop()])
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(journal_file, "FileIO", FillingFile)
    return is_full


def filling(full):
    """The disk fills when eight requests are in flight, after the first has shown the price."""
    together, seen = threading.Barrier(8, action=full.set, timeout=30), []

    def script(request):
        seen.append(request)
        if 1 < len(seen) <= 9:
            together.wait()
        return answer(CHAT)

    return script


def test_replies_in_flight_are_kept_and_not_bought_again(full, tmp_path):
    """They wait in the room that was held for them, also through a start that still finds none."""
    journal = tmp_path / "journal"
    with StandIn(filling(full)) as server:
        stopped = start(server, CHAT, TASKS, journal=journal).stopped
        assert "No space left" in stopped and "bought again" not in stopped
        with pytest.raises(journal_file.ContractsError, match="No space left"):
            start(server, CHAT, TASKS, journal=journal)
        full.clear()
        result = start(server, CHAT, TASKS, journal=journal)
    assert (result.remaining, len(server.requests)) == ((), 12)
    assert result.spent_usd == pytest.approx(billed(server, CHAT))
    assert not list(tmp_path.glob("*.spare"))


def test_what_is_lost_all_the_same_is_named(full, tmp_path, monkeypatch):
    """Here the held room cannot be written either."""
    monkeypatch.setattr(Spare, "keep", lambda *_: None)
    with StandIn(filling(full)) as server:
        stopped = start(server, CHAT, TASKS, journal=tmp_path / "journal").stopped
    named = stopped.partition("bought again: ")[2].partition(".")[0].split(", ")
    asked = [request.prompt.partition(":")[0].split()[1] for request in server.requests[1:]]
    assert sorted(named) == sorted(asked) and len(named) == 8
