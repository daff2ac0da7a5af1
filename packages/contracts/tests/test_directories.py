"""A run's or a study's folder: what it counts, where its cells lie, and what it refuses."""

import asyncio
import json
import os
import shutil
import tempfile
import unicodedata
from collections import Counter
from pathlib import Path

import pytest
from attrs import evolve
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from talking import CHAT, answer, billed, make_task

from contracts import (
    Cell,
    ContractsError,
    RunDirectory,
    Start,
    folder_name,
    last_budget,
    read_directory,
)
from contracts._conversation.machine import Conversation
from contracts.simulation import StandIn

CARD = evolve(CHAT, output_budget=10_000, output_ceiling=10_000)
DECOMPOSED = unicodedata.normalize("NFD", "modèle")
NAMES = ["m", "M", "a/b", "a_b", "通义千问", "文心一言", "modèle", DECOMPOSED, "Я" * 46, "nul"]
FULL = os.environ.get("PILOT_FULL_TESTS") == "1"


@pytest.fixture
def server():
    """Each reply costs a little over five cents."""
    with StandIn(lambda _: answer(CARD, output_tokens=10_000)) as server:
        yield server


def cells(server, names, *, tasks=2, arm="plain", **conditions):
    return [
        Cell(
            card=server.card(evolve(CARD, name=name)),
            tasks=[make_task(f"t{number}") for number in range(tasks)],
            conditions={"arm": arm, **conditions},
        )
        for name in names
    ]


def run(folder, cells, *, budget_usd=50, flat=False):
    start = Start(folder, cells, budget_usd=budget_usd, study=None if flat else {"name": "s"})
    return asyncio.run(start.run())


def test_a_run_is_one_cell_kept_flat(server, tmp_path):
    """Its files agree with each other and with the bill, and a second start buys nothing."""
    for _ in range(2):
        summary = run(tmp_path, cells(server, ["m"], wording={"tone": "calm"}), flat=True)
    directory = RunDirectory(tmp_path)
    assert (len(server.requests), summary.remaining) == (2, 0)
    assert summary.spent_usd == read_directory(tmp_path).spent_usd
    assert summary.spent_usd == pytest.approx(billed(server, CARD))
    assert directory.stored_records() == directory.replay().records
    manifests = directory.stored_manifests().values()
    assert [(m["start"], m["wording"]) for m in manifests] == [
        (n, {"tone": "calm"}) for n in (1, 2)
    ]
    with pytest.raises(ContractsError, match="with other tone"):
        run(tmp_path, cells(server, ["m"], wording={"tone": "curt"}), flat=True)
    with pytest.raises(ContractsError, match="holds a single run"):
        run(tmp_path, cells(server, ["m"]))


def test_a_start_with_nothing_to_do_replays_once_and_adds_one_line(server, tmp_path, monkeypatch):
    """A record goes into the journal again only if it has changed, and is mended on the disk."""
    given, directory = cells(server, ["m"], shape=(1, 2)), RunDirectory(tmp_path)
    run(tmp_path, given, flat=True)
    records, length = directory.stored_records(), len(directory.journal.read_bytes().splitlines())
    directory.record_path("t0").write_text(json.dumps(records["t0"] | {"status": "refused"}))
    replies, receive = [], Conversation.receive
    monkeypatch.setattr(Conversation, "receive", lambda *both: replies.append(receive(*both)))
    run(tmp_path, given, flat=True)
    assert (len(replies), directory.stored_records()) == (2, records)
    assert len(directory.journal.read_bytes().splitlines()) == length + 1


def test_every_name_has_a_place_of_its_own_on_any_system(server, tmp_path):
    """Two Unicode forms of a name are one model."""
    names = [name for name in NAMES if name != DECOMPOSED]
    places = [cell.path for cell in run(tmp_path, cells(server, names, tasks=1)).cells]
    assert len({place.lower() for place in places}) == len(names)
    assert all(place.isascii() and len(place) < 80 for place in places)
    assert (places[0], folder_name("nul") != "nul") == ("cells/m/plain/1", True)
    again = run(tmp_path, cells(server, [DECOMPOSED, *reversed(names[:3])], tasks=1))
    assert [cell.path for cell in again.cells] == [places[6], *reversed(places[:3])]
    assert len(server.requests) == len(names)


def test_a_cell_keeps_the_place_that_an_earlier_rule_gave_it(server, tmp_path):
    """With or without the list in study.json."""
    (place,) = (cell.path for cell in run(tmp_path, cells(server, ["通义千问"])).cells)
    (tmp_path / place).parents[1].rename(tmp_path / "cells/____")
    listing = tmp_path / "study.json"
    listing.write_text(listing.read_text().replace(place, "cells/____/plain/1"))
    for _ in range(2):
        assert run(tmp_path, cells(server, ["通义千问"])).cells[0].path == "cells/____/plain/1"
        listing.unlink()
    assert len(server.requests) == 2


@pytest.mark.parametrize("shift", [shutil.move, shutil.copytree])
def test_a_cell_whose_folder_is_renamed_or_copied_counts_once(server, tmp_path, shift):
    run(tmp_path, cells(server, "mn", tasks=1))
    shift(tmp_path / "cells/m", tmp_path / "cells/a-copy")
    for names in ("mn", "n", "mn"):
        assert read_directory(tmp_path).spent_usd == pytest.approx(billed(server, CARD))
        assert run(tmp_path, cells(server, names)).spent_usd == pytest.approx(billed(server, CARD))
    assert (len(server.requests), read_directory(tmp_path).dropped) == (4, ())


def test_replies_left_beside_a_full_disk_do_not_make_the_journal_look_older(server, tmp_path):
    """They count at their worst until a start moves them in, and that start may be killed."""
    study = tmp_path / "study"
    run(study, cells(server, "m", tasks=1))
    journal = study / "cells/m/plain/1/journal.jsonl"
    head, reply, tail = journal.read_bytes().partition(b'{"event":"replied"')
    journal.write_bytes(head)
    journal.with_suffix(".jsonl.spare").write_bytes(b"%d\n%b\0" % (len(head), reply + tail))
    shutil.rmtree(journal.with_name("households"))
    (cell,) = cells(server, "m", tasks=1)
    run(study, [evolve(cell, on_start=lambda _: shutil.copytree(study, tmp_path / "killed"))])
    assert read_directory(tmp_path / "killed").spent_usd == pytest.approx(billed(server, CARD))


STARTS = st.tuples(
    st.just("start"),
    st.lists(st.sampled_from(NAMES), min_size=1, max_size=2, unique_by=folder_name),
    st.sampled_from(["plain", "Plain"]),
    st.integers(1, 3),
)
MISHAPS = st.tuples(st.sampled_from(["lose the list", "old list", "delete"]), st.integers(0, 9))


@pytest.mark.slow
@settings(
    max_examples=300 if FULL else 15,
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(first=STARTS, later=st.lists(STARTS | STARTS | MISHAPS, min_size=3, max_size=8))
def test_all_that_a_folder_has_spent_counts_whatever_its_cells_are_called(first, later):
    """Cells are renamed, dropped and brought back. Either a cell or study.json may be lost."""
    cap, lists, asked, lost = 0.75, [], Counter(), set()

    def script(request):
        return answer(CARD, output_tokens=10_000)

    with tempfile.TemporaryDirectory() as name, StandIn(script) as server:
        folder = Path(name)
        for action, *details in [first, *later]:
            if action == "start":
                names, arm, tasks = details
                try:
                    summary = run(
                        folder, cells(server, names, tasks=tasks, arm=arm), budget_usd=cap
                    )
                except ContractsError as error:
                    assert "cell" in lost and "is missing" in str(error)
                    continue
                assert summary.spent_usd == pytest.approx(billed(server, CARD))
                assert read_directory(folder).spent_usd == pytest.approx(summary.spent_usd)
                assert billed(server, CARD) <= cap == last_budget(folder)
                for cell in summary.cells:
                    key = (unicodedata.normalize("NFC", cell.model), cell.arm)
                    asked[key] = max(asked[key], cell.statuses.get("complete", 0))
                assert len(server.requests) == asked.total()
                lists.append((folder / "study.json").read_bytes())
                lost -= {"list"}
            elif action == "delete" and "list" not in lost:
                if found := sorted(folder.glob("cells/*/*/*")):
                    shutil.rmtree(found[details[0] % len(found)])
                    lost.add("cell")
            elif action != "delete" and "cell" not in lost:
                (folder / "study.json").unlink(missing_ok=True)
                if action == "old list":
                    (folder / "study.json").write_bytes(lists[details[0] % len(lists)])
                lost.add("list")


def _put_back_an_older_copy(study, older):
    shutil.rmtree(study / "cells/m")
    shutil.copytree(older / "cells/m", study / "cells/m")


def _swap(study, _older):
    for old, new in (("m", "x"), ("n", "m"), ("x", "n")):
        (study / "cells" / old).rename(study / "cells" / new)


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (_put_back_an_older_copy, "is older than"),
        (lambda study, _: shutil.rmtree(study / "cells/m"), "journal.jsonl is missing"),
        (_swap, "holds a run of n, not m"),
    ],
)
def test_reading_refuses_what_a_start_refuses(server, tmp_path, spoil, said):
    study = tmp_path / "study"
    run(study, cells(server, "mn", tasks=1))
    older = shutil.copytree(study, tmp_path / "older")
    run(study, cells(server, "mn"))
    spoil(study, older)
    for use in (read_directory, lambda folder: run(folder, cells(server, "mn"))):
        with pytest.raises(ContractsError, match=said):
            use(study)
    assert len(server.requests) == 4


def test_a_start_that_another_has_overtaken_is_refused(server, tmp_path):
    """It would not have counted what the other spent."""
    waiting = Start(tmp_path, cells(server, "m"), budget_usd=1, study={})
    run(tmp_path, cells(server, "n"))
    with pytest.raises(ContractsError, match="has just changed"):
        asyncio.run(waiting.run())


@pytest.mark.parametrize("depth", [500, 100_000])
def test_a_deeply_nested_manifest_is_refused(server, tmp_path, depth):
    run(tmp_path, cells(server, "m"), flat=True)
    nested = '{"format": 1, "card": ' + "[" * depth + "]" * depth + "}"
    next(tmp_path.glob("manifest-*")).write_text(nested)
    with pytest.raises(ContractsError, match=r"manifest-.* is damaged: it is nested"):
        read_directory(tmp_path)


def test_a_listed_path_cannot_lead_out_of_the_study(server, tmp_path):
    run(tmp_path, cells(server, "m"))
    study = json.loads((tmp_path / "study.json").read_text())
    study["cells"][0]["path"] = "cells/../../1"
    (tmp_path / "study.json").write_text(json.dumps(study))
    with pytest.raises(ContractsError, match="damaged, in the paths"):
        read_directory(tmp_path)


def test_no_draft_outlives_the_next_start(server, tmp_path):
    """A kill in the middle of a write leaves one."""
    run(tmp_path, cells(server, "m"))
    cell = tmp_path / "cells/m/plain/1"
    for path in (tmp_path / "study.json", cell / "manifest-1.json", cell / "households/t0.json"):
        path.with_name(f".{path.name}.123.draft").write_text("{")
    run(tmp_path, cells(server, "m"))
    assert list(tmp_path.rglob("*.draft")) == []
