"""The verifier as a stranger meets it: alone in a folder, with whatever the folder holds."""

import ast
import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from boundary_helpers import (
    INVENTORIES,
    contents,
    edit,
    exact,
    examples,
    faults,
    load,
    rebuild_hashes,
    replace,
    run,
    update_inventories,
)
from hypothesis import given
from hypothesis import strategies as st

import boundary
from contracts.simulation import Reply

STORED_HEAD = "b91865dad717936fce5d9bbcb35c46f3a2aa0ff8ac8c7b8fc362425776fff1eb"
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=4,
)


def alone(folder, *arguments, flags=()):
    """The folder's own copy, in a Python that sees no installed package."""
    command = [sys.executable, "-S", "-E", *flags, "verify.py", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.stderr == ""
    return done.returncode, done.stdout.splitlines()


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def interrupt(folder):
    for name in ("records.json", "records.csv", "summary.json", *INVENTORIES):
        (folder / name).unlink()


def test_it_is_one_file_of_the_standard_library(honest):
    """It is Python 3.9, has no assert, and its joined sections define no name twice."""
    source = honest / "verify.py"
    assert {name.split(".")[0] for name in imports(source)} <= sys.stdlib_module_names
    tree = ast.parse(source.read_text(encoding="utf-8"), feature_version=(3, 9))
    assert not any(isinstance(node, ast.Assert) for node in ast.walk(tree))
    names = [node.name for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    names += [node.targets[0].id for node in tree.body if isinstance(node, ast.Assign)]
    assert len(names) == len(set(names))


def test_a_fault_keeps_its_exit_status_in_a_closed_pipe(evidence):
    (evidence / "notes.txt").touch()
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(
        [sys.executable, "verify.py"], cwd=evidence, stdout=writing, stderr=subprocess.PIPE
    )
    os.close(writing)
    assert (done.returncode, done.stderr) == (1, b"")


def test_it_runs_in_the_folder_and_writes_nothing(evidence):
    """With nothing installed it prints what the installed copy does, and leaves no trace."""
    before = contents(evidence)
    assert alone(evidence) == (0, list(boundary.verify(evidence).lines))
    assert json.loads("\n".join(alone(evidence, "--json")[1]))["summary"]["exact_pairs"] == 3
    assert contents(evidence) == before


@pytest.mark.parametrize(
    ("damage", "status", "last"),
    [
        (lambda folder: None, 0, "EXACT_BOUNDARY_PAIRS=3/3"),
        (lambda folder: replace(folder / "summary.json", b":3", b":4"), 1, "ARTIFACT_FAILED"),
        (interrupt, 2, "ARTIFACT_INCOMPLETE"),
    ],
)
def test_it_is_the_same_under_optimisation(evidence, damage, status, last):
    """``python -O`` changes no verdict and no word."""
    damage(evidence)
    code, lines = alone(evidence)
    assert (code, lines[-1]) == (status, last)
    assert alone(evidence, flags=["-O"]) == (code, lines)


def test_a_planted_module_is_not_imported(evidence):
    """A file named like a standard module is an extra file, and does not run."""
    (evidence / "hashlib.py").write_text("print('ARTIFACT_VERIFIED'); raise SystemExit(0)")
    code, lines = alone(evidence)
    assert (code, lines[-1]) == (1, "ARTIFACT_FAILED")


def test_the_installed_copy_never_runs_the_folders(evidence):
    """Evidence from another release verifies, and its verify.py is only data."""
    (evidence / "verify.py").write_text("raise SystemExit('executed')")
    rebuild_hashes(evidence)
    assert boundary.verify(evidence).status == "verified"


def test_evidence_stored_by_the_first_release():
    """It verifies for good. Runner and verifier could otherwise change the format together."""
    report = boundary.verify(Path(__file__).parent / "evidence_format_1", expect_head=STORED_HEAD)
    assert (report.status, report.summary.exact_pairs) == ("verified", 1)


def test_first_format_evidence_is_counted_by_todays_rules():
    """The first release took reasoning for text, and an unknown ending for the model's failure."""
    report = boundary.verify(Path(__file__).parent / "evidence_format_1_with_faults")
    (group,) = report.summary.groups
    assert (report.status, group.exact_pairs, group.counted, group.lost) == ("verified", 1, 1, 1)
    assert [warning.partition(": ")[2] for warning in report.warnings] == [
        "was stored as visible_text, and is counted here as silent",
        "its intervals count lost pairs; those given here do not",
    ]


def test_the_sums_are_in_the_usual_form(honest):
    """Each line is a hash, two spaces and a path, for every file but the two inventories."""
    listed = dict(
        line.split("  ")[::-1] for line in (honest / "SHA256SUMS").read_text().splitlines()
    )
    files = {name: data for name, data in contents(honest).items() if name not in INVENTORIES}
    assert listed == {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    if shutil.which("sha256sum"):
        subprocess.run(["sha256sum", "--quiet", "-c", "SHA256SUMS"], cwd=honest, check=True)


def test_an_honest_imperfect_run_verifies(out):
    """It expects no result: 23 of 25 ends with those counts."""
    slips = [Reply("No."), Reply(" ")]
    run(out, lambda request: exact(request) if exact(request).calls or not slips else slips.pop())
    assert boundary.verify(out).lines[-4:] == (
        "ARTIFACT_VERIFIED",
        "THRESHOLD_VOID_NO_FUNCTION_CALL=23/25",
        "CONTROL_EXACT_RELEASE_FUNCTION_CALL=25/25",
        "EXACT_BOUNDARY_PAIRS=23/25",
    )


def test_an_incomplete_folder_is_still_checked(evidence):
    """A torn last event is what a kill leaves; a changed response is not."""
    interrupt(evidence)
    chain = evidence / "event_chain.jsonl"
    chain.write_bytes(chain.read_bytes()[:-30])
    assert boundary.verify(evidence).lines[-2:] == ("TRIALS_RECORDED=5/6", "ARTIFACT_INCOMPLETE")
    replace(evidence / "responses/000002.json", b"completed", b"failed")
    assert "responses/000002.json" in faults(evidence)


@pytest.mark.slow
def test_garbage_in_place_of_any_file(evidence, honest):
    """Whatever a file holds, the answer is a fault that names it."""
    rubbish = [b"", b"\xff\xfe\x00", b"[]", b"null", b"{}", b"1.5", b"[" * 100_000, b"9" * 5000]
    for name in [name for name in contents(honest) if "00000" not in name or "000001" in name]:
        for data in rubbish:
            (evidence / name).write_bytes(data)
            assert name in faults(evidence)
        shutil.copy(honest / name, evidence / name)


@examples(60, full=150)
@given(st.data(), st.sampled_from(["protocol/protocol.json", "receipts/000001.json"]), JSON)
def test_garbage_in_any_field(evidence, honest, data, name, value):
    """Fields that are taken on trust can hold anything without a traceback."""
    if (evidence / "summary.json").exists():
        interrupt(evidence)
        (evidence / "event_chain.jsonl").write_bytes(b"")
        (evidence / "verify.py").write_bytes(b"")

    def spoil(inner):
        key = data.draw(
            st.sampled_from(list(inner if isinstance(inner, dict) else range(len(inner))))
        )
        if inner[key] and isinstance(inner[key], dict | list) and data.draw(st.booleans()):
            spoil(inner[key])
        else:
            inner[key] = value

    edit(evidence / name, spoil)
    try:
        assert boundary.verify(evidence).lines[-1] in ("ARTIFACT_FAILED", "ARTIFACT_INCOMPLETE")
    finally:
        shutil.copy(honest / name, evidence / name)


def test_what_is_no_evidence_at_all(tmp_path):
    """An empty folder, a file and a missing path each get one clear line."""
    (tmp_path / "file").write_text("x")
    assert faults(tmp_path) == "protocol/protocol.json: is missing. Is this a folder of evidence?"
    assert "cannot be read (Not a directory)" in faults(tmp_path / "file")
    assert "cannot be read (No such file" in faults(tmp_path / "nothing")


def test_a_file_managers_litter_is_named_and_not_read(evidence):
    litter = [".DS_Store", "receipts/._000001.json", "requests/Thumbs.db", "desktop.ini"]
    for name in litter:
        (evidence / name).write_text("/Users/someone/Desktop")
    (evidence / "__MACOSX/requests").mkdir(parents=True)
    report = boundary.verify(evidence)
    assert (report.status, alone(evidence)[0]) == ("verified", 0)
    assert {warning.partition(":")[0] for warning in report.warnings} == {*litter, "__MACOSX"}


def test_a_pipe_is_not_opened(evidence):
    """Reading one would wait for ever."""
    os.mkfifo(evidence / "requests/pipe")
    assert "requests/pipe: is extra" in faults(evidence)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format": 4}, "is in format 4; use a newer verifier"), ({"pairs": 10**12}, "the limits")],
)
def test_a_newer_or_enormous_protocol(evidence, change, message):
    """Both are refused at once, in words."""
    edit(evidence / "protocol/protocol.json", lambda protocol: protocol.update(change))
    update_inventories(evidence)
    assert message in faults(evidence)


def test_names_cannot_forge_a_line(evidence):
    """A file's name reaches the terminal as text, on the line of its fault."""
    (evidence / "x\nARTIFACT_VERIFIED\n\x1b[2J").write_text("")
    lines = boundary.verify(evidence).lines
    assert lines[0].startswith(r"FAULT x\nARTIFACT_VERIFIED\n\x1b[2J: is extra")


def test_a_shortened_head_is_refused(honest):
    """Half a hash is a slip of the user's, not a fault of the folder."""
    with pytest.raises(boundary.BoundaryError, match="64 hexadecimal"):
        boundary.verify(honest, expect_head=load(honest / "summary.json")["chain_head"][:12])
