"""The cache saves time, and never changes a result."""

import multiprocessing
import os
import sqlite3
from contextlib import closing

import pytest

from engine_bridge import Calculator
from engine_bridge._cache import identity
from engine_bridge._cache.results import Results
from engine_bridge._cache.store import Store
from engine_bridge._calls.call import Evaluation, NormalCall, Outcome
from engine_bridge._engine.processes import Engine

CALL = {"situation": {"people": {"a": {"age": 33}}}, "variables": ["is_adult", "age"]}


class EngineWanted(Exception):
    pass


@pytest.fixture
def cached_result(calculator, monkeypatch):
    """`CALL`'s result. From here on, a new calculator that wants its engine raises."""
    result = calculator.call(CALL)
    load = Engine._load

    def refuse(engine):
        if engine is calculator._scheduler._engine:
            return load(engine)
        raise EngineWanted

    monkeypatch.setattr(Engine, "_load", refuse)
    return result


def test_cached_work_and_validation_need_no_engine(cached_result):
    with Calculator() as again:
        assert again.call(CALL) == cached_result
        assert again.call(CALL | {"variables": "age"})["results"]["age"]["values"] == {"a": 33}
        assert again.call(CALL | {"variables": "aeg"})["error"] == "validation"


@pytest.mark.parametrize(
    ("options", "change"),
    [
        ({}, {"situation": {"people": {"a": {"age": 34}}}}),
        ({}, {"variables": ["is_child"]}),
        ({}, {"period": "2025"}),
        ({"conventions": {"gov.irs.payroll.medicare.rate.employee": {"2026": 0.5}}}, {}),
        ({"cache": False}, {}),
    ],
    ids=["situation", "variable", "period", "conventions", "switched off"],
)
def test_anything_else_is_calculated_afresh(cached_result, options, change):
    with Calculator(**options) as other, pytest.raises(EngineWanted):
        other.call(CALL | change)


@pytest.mark.parametrize("upgraded", ["policyengine-us", "policyengine-core"])
def test_another_version_is_calculated_afresh(cached_result, monkeypatch, upgraded):
    installed = identity.version
    monkeypatch.setattr(identity, "version", lambda n: "99" if n == upgraded else installed(n))
    with Calculator() as other, pytest.raises(EngineWanted):
        other.call(CALL)


def the_file(folder):
    (path,) = folder.glob("*.sqlite")
    return path


@pytest.mark.parametrize(
    "damage",
    [lambda content: b"not a database" * 500, lambda content: content[: len(content) // 2]],
    ids=["overwritten", "cut short"],
)
def test_a_damaged_file_is_rebuilt(tmp_path, damage):
    store = Store(tmp_path)
    store.put({"key": os.urandom(50_000)})
    the_file(tmp_path).write_bytes(damage(the_file(tmp_path).read_bytes()))
    assert store.get(["key"]) == {}
    store.put({"key": b"again"})
    assert store.get(["key"]) == {"key": b"again"}


def test_an_entry_that_holds_other_content_is_not_trusted(tmp_path):
    store = Store(tmp_path)
    store.put({"one": b"1", "two": b"2"})
    with closing(sqlite3.connect(the_file(tmp_path))) as database, database:
        database.execute(
            "UPDATE entries SET (checksum, content) = "
            "(SELECT checksum, content FROM entries WHERE key = 'two') WHERE key = 'one'"
        )
    assert store.get(["one", "two"]) == {"two": b"2"}


def test_the_oldest_entries_make_room(tmp_path):
    store = Store(tmp_path, most_bytes=200_000)
    for number in range(100):
        store.put({str(number): os.urandom(10_000)})
    assert the_file(tmp_path).stat().st_size < 250_000
    assert list(store.get(["0", "99"])) == ["99"]


def test_a_folder_that_cannot_be_used_is_one_warning(tmp_path, caplog):
    (tmp_path / "file").touch()
    store = Store(tmp_path / "file")
    store.put({"key": b"1"})
    assert store.get(["key"]) == {}
    assert caplog.text.count("Going on without the cache") == 1


def write_entries(folder, prefix):
    for number in range(150):
        Store(folder).put({f"{prefix}{number}": f"{prefix}{number}".encode()})


def test_calls_under_way_together_keep_each_others_values(tmp_path):
    results, names = Results(Store(tmp_path), "scope"), ("age", "snap")
    call = NormalCall({"people": {"a": {}}}, names, "2026")
    under_way = {name: results.entries([call])[0] for name in names}
    for name, entry in under_way.items():
        outcome = Outcome(Evaluation(values={name: {"a": 1}}), frozenset([name]))
        results.add([(entry, (name,), outcome)])
    (entry,) = results.entries([call])
    assert entry.values == {"age": {"a": 1}, "snap": {"a": 1}}
    assert [results.reads([entry], (name,)) for name in names] == [[{"age"}], [{"snap"}]]


def test_two_processes_lose_nothing(tmp_path):
    spawn = multiprocessing.get_context("spawn")
    writers = [spawn.Process(target=write_entries, args=(tmp_path, prefix)) for prefix in "ab"]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    keys = [f"{prefix}{number}" for prefix in "ab" for number in range(150)]
    assert Store(tmp_path).get(keys) == {key: key.encode() for key in keys}
