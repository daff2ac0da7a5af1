"""The engine's processes: trouble costs one situation, and nothing is left behind."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from in_the_engine import lineage, text_encoding
from troubled_engine import CRASHES, EXHAUSTS, HANGS, RAISES, aged, value

from engine_bridge import Calculator, EngineError
from engine_bridge._batching import scheduler
from engine_bridge._batching.batches import Row
from engine_bridge._cache.store import Store
from engine_bridge._engine import processes

pytestmark = [
    pytest.mark.engine,
    pytest.mark.skipif(not processes.CAN_FORK, reason="reads /proc, and expects forks"),
]


@pytest.fixture
def impatient(troubled, monkeypatch):
    """A Simulation of these formulas takes a tenth of this, not counting any wait for a core."""
    monkeypatch.setattr(troubled._scheduler, "_timeout", 1.5)


def test_a_reform_changes_results_and_the_fingerprint(troubled, calculator):
    call = aged(40, ["employee_medicare_tax"])
    taxes = [value(each.call(call), "employee_medicare_tax") for each in (calculator, troubled)]
    assert taxes == [14.5, 500]
    assert troubled.fingerprint != calculator.fingerprint


def test_a_hang_or_a_crash_costs_one_call_and_no_reload(troubled, impatient):
    _, loaded_process = troubled._in_engine(lineage)
    first, hung, crashed, last = troubled.call_many(map(aged, (20, HANGS, CRASHES, 21)))
    assert (value(first), value(last)) == (40, 42)
    assert (hung["error"], crashed["error"]) == ("timeout", "engine")
    assert troubled._in_engine(lineage)[1] == loaded_process


def test_a_failure_says_its_kind_and_only_the_situations_own_is_cached(troubled):
    calls = [aged(age) for age in (CRASHES, EXHAUSTS, RAISES, "old")]
    found = troubled.evaluate([call["situation"] for call in calls], ["twice_the_age"])
    assert [each.kind for each in found] == ["crash", "machine", None, "invalid"]
    _, request = troubled._start(calls)
    assert len(request.futures) == 2
    request.evaluations()


@pytest.mark.parametrize(("how", "age"), [(signal.SIGKILL, 30), (signal.SIGSTOP, 31)])
def test_a_worker_lost_while_idle_is_replaced_unseen(troubled, impatient, monkeypatch, how, age):
    worker, loaded_process = troubled._in_engine(lineage)
    monkeypatch.setattr(troubled, "_store", Store(None))
    os.kill(worker, how)
    assert value(troubled.call(aged(age))) == 2 * age
    assert troubled._in_engine(lineage)[1] == loaded_process


def test_a_machine_out_of_memory_is_never_a_tool_result(troubled):
    with pytest.raises(EngineError, match="MemoryError") as raised:
        troubled.call(aged(EXHAUSTS))
    assert raised.value.kind == "machine"


def test_a_crash_that_any_calculation_meets_is_the_machines(troubled, monkeypatch):
    crashing = troubled.normalize(aged(CRASHES))
    monkeypatch.setattr(
        scheduler, "_SIMPLE", ([Row(crashing.situation)], crashing.variables, "2026")
    )
    with pytest.raises(EngineError, match="whatever it is asked"):
        troubled.call(aged(CRASHES))


def test_a_failing_formula_costs_one_variable_of_one_call(troubled):
    both = ["twice_the_age", "is_adult"]
    failed, neighbour = troubled.call_many([aged(RAISES, both), aged(22, both)])
    assert failed["results"]["twice_the_age"] == {"error": "ValueError: too old"}
    assert (value(failed, "is_adult"), value(neighbour)) == (True, 44)


def test_as_on_windows_the_worker_is_spawned_and_reads_utf_8(monkeypatch):
    """Simulated: no fork, and a locale whose encoding cannot read the engine's files."""
    for name, setting in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, setting)
    monkeypatch.setattr(processes, "CAN_FORK", False)
    with Calculator(workers=1) as calculator:
        worker, parent = calculator._in_engine(lineage)
        assert calculator._in_engine(text_encoding) == "utf-8"
        result = calculator.call(aged(57, ["employee_medicare_tax"]))
    assert (parent, value(result, "employee_medicare_tax")) == (os.getpid(), 14.5)
    assert has_ended(worker)


@pytest.mark.parametrize("reform", ["reform.py", "missing.py:reform", "reform.txt:name"])
def test_a_reform_that_cannot_be_found_is_refused_at_once(reform):
    with pytest.raises(EngineError, match=r"FILE\.py:NAME|does not exist"):
        Calculator(reform=reform)


def test_a_convention_that_does_not_fit_is_named():
    with (
        Calculator(conventions={"gov.no_such": {"2026-01-01.2026-12-31": 1}}) as calculator,
        pytest.raises(EngineError, match=r"the convention gov\.no_such does not fit") as raised,
    ):
        calculator.call(aged(40))
    assert (raised.value.kind, raised.value.path) == ("convention", "gov.no_such")


def test_calculators_in_turn_share_one_import_and_keep_their_own_laws():
    rate, call = "gov.irs.payroll.medicare.rate.employee", aged(58, ["employee_medicare_tax"])
    imports, taxes, hosts = set(), [], []
    for conventions in ({rate: {"2026": 0.25}}, {}):
        with Calculator(conventions=conventions, workers=1) as calculator:
            hosts += calculator._in_engine(lineage)
            imports.add(Path(f"/proc/{hosts[-1]}/stat").read_text().rpartition(") ")[2].split()[1])
            taxes.append(value(calculator.call(call), "employee_medicare_tax"))
    assert (len(imports), taxes) == (1, [250, 14.5])
    assert eventually(lambda: all(map(has_ended, hosts)), 10)


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except (FileNotFoundError, ProcessLookupError):
        return True


def eventually(condition, seconds):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def test_no_process_outlives_a_killed_caller(tmp_path):
    ids = tmp_path / "ids"
    program = (
        "from engine_bridge import Calculator; from in_the_engine import announce_and_spin; "
        f"calculator = Calculator(); calculator._in_engine(announce_and_spin, {str(ids)!r})"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([sys.executable, "-c", program], env=environment) as caller:
        started = eventually(lambda: ids.exists() and ids.read_text().endswith("\n"), 300)
        caller.send_signal(signal.SIGKILL)
    assert started
    assert eventually(lambda: all(map(has_ended, ids.read_text().split())), 30)
