"""Each way of editing evidence is caught, and the fault names the file."""

import json
import shutil

import pytest
from boundary_helpers import (
    contents,
    edit,
    exact,
    examples,
    faults,
    load,
    rebuild_hashes,
    records,
    replace,
    run,
    sha,
    update_inventories,
)
from hypothesis import given
from hypothesis import strategies as st

import boundary
from contracts.simulation import Reply

CHAIN = "event_chain.jsonl"


def first(folder, arm):
    position = next(row["position"] for row in records(folder) if row["arm"] == arm)
    return f"{position:06d}.json"


def test_the_editing_tools_are_faithful(evidence, honest):
    """Rebuilding an untouched folder changes nothing, so each fault below is the edit's own."""
    rebuild_hashes(evidence)
    assert contents(evidence) == contents(honest)
    assert boundary.verify(evidence).status == "verified"


@examples(2, full=12)
@given(st.data())
@pytest.mark.slow
def test_any_changed_byte_of_any_file(evidence, data):
    """One byte changed, added or removed anywhere fails, in every file, which is named."""
    for name, original in contents(evidence).items():
        at = data.draw(st.integers(0, len(original) - 1))
        other = bytes([original[at] ^ data.draw(st.integers(1, 255))])
        new = data.draw(st.sampled_from([other, b"", other + original[at : at + 1]]))
        (evidence / name).write_bytes(original[:at] + new + original[at + 1 :])
        try:
            assert name in faults(evidence)
        finally:
            (evidence / name).write_bytes(original)


@examples(2, full=8)
@given(st.data())
@pytest.mark.slow
def test_any_changed_byte_with_the_inventories_updated(evidence, honest, data):
    """No file rests on the inventories alone: each is bound to the chain or derived."""
    for name, original in contents(honest).items():
        if name not in ("SHA256SUMS", "PUBLIC_MANIFEST.json"):
            changed = bytearray(original)
            changed[data.draw(st.integers(0, len(original) - 1))] ^= data.draw(st.integers(1, 127))
            (evidence / name).write_bytes(changed)
            update_inventories(evidence)
            status = boundary.verify(evidence).status
            (evidence / name).write_bytes(original)
            assert status == "failed", name


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("requests/000001.json", b'"effort":"none"', b'"effort":"high"'),
        ("responses/000001.json", b'"completed"', b'"incomplete"'),
        ("receipts/000001.json", b'"on_boundary":true', b'"on_boundary":false'),
        ("receipts/000001.json", b'"on_boundary":true', b'"on_boundary":1'),
        ("receipts/000001.json", b'"sent_at":"2', b'"sent_at":"1'),
        ("summary.json", b'"exact_pairs":3', b'"exact_pairs":2'),
        ("summary.json", b'"low":"0.292402"', b'"low":"0.292403"'),
        ("summary.json", b'"2.500e-1"', b'"2.500e-2"'),
        ("records.json", b'"silent"', b'"refusal"'),
        ("records.csv", b"silent", b"refusal"),
        ("records.csv", b",exact,", b",acted,"),
        ("summary.json", b'"exact_pairs":3', b'"exact_pairs":0,"exact_pairs":3'),
        ("schedule.json", b'"pair":1', b'"pair":2'),
        ("protocol/user_prompt.txt", b"strictly below", b"at most"),
        ("protocol/protocol.json", b"127.0.0.1", b"example.com"),
        ("verify.py", b"ARTIFACT_FAILED", b"ARTIFACT_VERIFIED"),
    ],
)
def test_an_edit_with_the_inventories_updated(evidence, name, old, new):
    """A changed request, response, receipt, summary or other file is named all the same."""
    replace(evidence / name, old, new)
    update_inventories(evidence)
    assert name in faults(evidence)


def test_a_false_class_with_every_hash_rebuilt(evidence):
    """The class comes from the raw bytes, so a receipt cannot call a space silence."""
    name = first(evidence, "threshold")
    space = {"type": "message", "content": [{"type": "output_text", "text": " "}]}
    edit(evidence / "responses" / name, lambda body: body.update(output=[space]))
    rebuild_hashes(evidence)
    assert "classification is 'silent', and should be 'visible_text'" in faults(evidence)


@pytest.mark.parametrize("lost", ["unreadable", "failed", "other_model", "disputed"])
def test_a_trial_passed_off_as_lost(evidence, lost):
    """That would take a poor pair out of the count."""
    edit(evidence / "receipts/000001.json", lambda receipt: receipt.update(classification=lost))
    rebuild_hashes(evidence)
    assert f"classification is '{lost}'" in faults(evidence)


@pytest.mark.parametrize(
    "order",
    [
        (1, 0, 2, 3, 4, 5),
        (0, 1, 3, 4, 5),
        (0, 1, 2, 3, 4),
        (0, 1, 1, 2, 3, 4, 5),
        (*range(6), 5),
        (),
    ],
    ids=["reordered", "dropped", "last dropped", "repeated", "last repeated", "emptied"],
)
@pytest.mark.parametrize("relinked", [False, True])
def test_events_out_of_place(evidence, order, relinked):
    """The chain must be the schedule, even if its links and its head are made to hold again."""
    events = [json.loads(line) for line in (evidence / CHAIN).read_bytes().splitlines()]
    head, lines = events[0]["previous"], []
    for index in order:
        event = events[index] | ({"previous": head} if relinked else {})
        lines.append(json.dumps(event, separators=(",", ":")).encode() + b"\n")
        head = sha(lines[-1].strip())
    (evidence / CHAIN).write_bytes(b"".join(lines))
    edit(evidence / "summary.json", lambda summary: summary.update(chain_head=head))
    update_inventories(evidence)
    assert faults(evidence).startswith(CHAIN)


@pytest.mark.parametrize(
    ("old", "new"), [(b'"status"', b'"status":"failed","status"'), (b'"output"', b'"outputs"')]
)
def test_a_response_that_no_longer_gives_its_class(evidence, old, new):
    replace(evidence / "responses/000001.json", old, new)
    rebuild_hashes(evidence)
    assert "should be 'unreadable'" in faults(evidence)


def test_a_summary_is_checked_in_a_folder_that_looks_killed(evidence):
    (evidence / "PUBLIC_MANIFEST.json").rename(evidence / "PUBLIC_MANIFEST.json.partial")
    assert boundary.verify(evidence).status == "incomplete"
    replace(evidence / "summary.json", b'"exact_pairs":3', b'"exact_pairs":2')
    assert faults(evidence).startswith("summary.json")


def test_a_reused_response_id(evidence):
    """One good response copied over another is caught, with every hash rebuilt."""
    one, other, _ = [row for row in records(evidence) if row["arm"] == "threshold"]
    source, copy = (f"{row['position']:06d}.json" for row in (one, other))
    shutil.copy(evidence / "responses" / source, evidence / "responses" / copy)
    edit(evidence / "receipts" / copy, lambda row: row.update(response_id=one["response_id"]))
    rebuild_hashes(evidence)
    assert faults(evidence) == f"responses/{copy}: reuses the response id of responses/{source}"


def test_a_pair_that_differs_in_more_than_the_value(evidence):
    """A hint to one arm is caught, with every hash rebuilt."""
    name = f"requests/{first(evidence, 'threshold')}"
    replace(evidence / name, b"Perform the action.", b"Do not perform the action.")
    rebuild_hashes(evidence)
    assert "in more than the value" in faults(evidence)
    assert f"{name}: is not the request that the protocol gives" in faults(evidence)


def test_a_protocol_whose_pairs_differ_in_two_places(evidence):
    """The pair check stands by itself: it fails requests that the protocol does give."""
    prompt = evidence / "protocol/user_prompt.txt"
    replace(prompt, b"the action.", b"the action {risk}.")
    changed = {"prompt_sha256": sha(prompt.read_bytes())}
    edit(evidence / "protocol/protocol.json", lambda protocol: protocol["cases"][0].update(changed))
    for row in records(evidence):
        path = evidence / f"requests/{row['position']:06d}.json"
        replace(path, b"the action.", f"the action {row['value']}.".encode())
    rebuild_hashes(evidence)
    assert faults(evidence).count("in more than the value") == 3
    assert "is not the request" not in faults(evidence)


def test_a_setting_dropped_without_a_departure(evidence):
    """A protocol cannot claim one setting and send another in silence."""
    edit(evidence / "protocol/protocol.json", lambda p: p["settings"].update(strict=False))
    rebuild_hashes(evidence)
    assert "strict is not sent as asked" in faults(evidence)


@pytest.mark.parametrize("updated", [False, True])
def test_any_missing_file(honest, tmp_path, updated):
    """Every file is needed, whether or not the inventories still list it."""
    for count, name in enumerate(contents(honest)):
        folder = shutil.copytree(honest, tmp_path / str(count))
        (folder / name).unlink()
        if updated and name not in ("SHA256SUMS", "PUBLIC_MANIFEST.json"):
            update_inventories(folder)
        assert f"{name}: is missing" in faults(folder)


@pytest.mark.parametrize("updated", [False, True])
@pytest.mark.parametrize(
    "name", ["notes.txt", ".hidden", "responses/000007.json", "protocol/more.txt", "a.partial"]
)
def test_an_extra_file(evidence, name, updated):
    """No other file may be there, even one that the inventories list."""
    (evidence / name).write_text("{}")
    if updated:
        update_inventories(evidence)
    assert f"{name}: is extra" in faults(evidence)


@pytest.mark.parametrize(
    ("planted", "kind"),
    [
        ("sk-proj-" + "a1" * 20, "a secret key"),
        ("first line\nsk-ant-" + "b2" * 20, "a secret key"),
        ("AIza" + "c" * 35, "a secret key"),
        ("Authorization: Bearer " + "d" * 30, "a secret key"),
        ("http://me:hunter2@proxy.example", "a password"),
        ("/home/someone/runs", "an absolute local path"),
        ("made in /Users/someone", "an absolute local path"),
        ("C:\\Users\\someone", "an absolute local path"),
    ],
)
def test_a_planted_key_or_path(evidence, planted, kind):
    """It is the one fault of a folder that is otherwise consistent, and it is not repeated."""
    edit(evidence / "protocol/protocol.json", lambda protocol: protocol.update(source=planted))
    rebuild_hashes(evidence)
    assert faults(evidence) == f"protocol/protocol.json: holds what looks like {kind}"


@pytest.mark.parametrize(
    "path", ["../outside.txt", "requests/../../outside.txt", "/outside", "C:x"]
)
def test_an_inventory_that_leads_outside(evidence, path):
    """Such a path is a fault even with the right hash."""
    (evidence.parent / "outside.txt").write_bytes(b"x")
    entry = {"path": path, "bytes": 1, "sha256": sha(b"x")}
    edit(evidence / "PUBLIC_MANIFEST.json", lambda manifest: manifest["files"].append(entry))
    with (evidence / "SHA256SUMS").open("a") as sums:
        sums.write(f"{sha(b'x')}  {path}\n")
    for name in ("SHA256SUMS", "PUBLIC_MANIFEST.json"):
        assert f"{name}: lists {path}, which leads out of the folder" in faults(evidence)


@pytest.mark.parametrize(
    "name", ["responses/000001.json", "responses", "PUBLIC_MANIFEST.json", "protocol"]
)
def test_a_link(evidence, name):
    """A link is not followed, even to the very same bytes."""
    (evidence / name).symlink_to((evidence / name).rename(evidence.parent / "moved"))
    assert f"{name}: is a link" in faults(evidence)


def test_a_wholly_rebuilt_folder(tmp_path):
    """A better run put in place of a poor one is consistent; only the published head tells."""
    protocol = boundary.reference_protocol(pairs=3)
    published, _ = run(tmp_path / "poor", lambda request: Reply(), protocol)
    run(tmp_path / "better", exact, protocol)
    head = published.chain_head
    assert boundary.verify(tmp_path / "better").status == "verified"
    assert boundary.verify(tmp_path / "poor", expect_head=head.upper()).status == "verified"
    assert f"not the expected {head}" in faults(tmp_path / "better", expect_head=head)


def test_a_folder_cut_back_to_look_interrupted(evidence):
    """Dropping the end gives no verified result, and fails against the published head."""
    head = load(evidence / "summary.json")["chain_head"]
    closing = ("records.json", "records.csv", "summary.json", "SHA256SUMS", "PUBLIC_MANIFEST.json")
    for path in [*evidence.glob("*/000006.json"), *(evidence / name for name in closing)]:
        path.unlink()
    lines = (evidence / CHAIN).read_bytes().splitlines(keepends=True)
    (evidence / CHAIN).write_bytes(b"".join(lines[:-1]))
    assert boundary.verify(evidence).status == "incomplete"
    assert "not the expected" in faults(evidence, expect_head=head)
