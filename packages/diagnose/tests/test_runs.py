import json
from types import SimpleNamespace

import pytest
from toy_runs import REFERENCES, board, edit, write_run
from toy_world import alone, call, household, taxing

from diagnose import RunError, diagnose_record, read_run, score, score_run, serving_note


def write_journal(run, *, ending="record"):
    """A conversation's last line has its `record`; in format 1, an `outcome` or nothing."""
    lines = [{"journal": "contracts", "format": 2 if ending == "record" else 1}]
    for path in sorted(run.glob("households/*.json")):
        record = json.loads(path.read_text())
        task = {"task": record["scenario_id"]}
        outcome = {name: record[name] for name in ("status", "predictions")}
        lines.append({"event": "begun", **task, **({"asked": {"prompt": "?"}} if ending else {})})
        lines.append({"event": "replied", **task})
        if ending == "outcome":
            lines[-1]["outcome"] = outcome
        if ending == "record":
            lines.append({"event": "ended", **task, "record": record})
    (run / "journal.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return run


def test_an_output_says_itself_that_it_is_binary(tmp_path):
    """Within $1 of "yes" is "no", and its name does not end in `_eligible`."""
    run = write_run(tmp_path, predictions={"tax": 100.5, "covered": 0})
    assert score_run(run, board()).score.mean == 0.75
    outputs = {output.key: output for output in board().households[0].outputs}
    bare = score({"h": REFERENCES}, {"h": {"covered": 0}}, {"health": 1}, outputs=outputs)
    assert bare.mean == 0


@pytest.mark.parametrize(
    "change",
    [
        lambda run: edit(run, "h00", predictions=REFERENCES),
        lambda run: edit(run, "h00", status="provider_error"),
        lambda run: (run / "households/h00.json").unlink(),
    ],
    ids=["answer", "status", "deleted"],
)
@pytest.mark.parametrize("ending", ["record", "outcome"])
def test_no_edit_to_a_record_moves_the_score(tmp_path, change, ending):
    """Putting a miss right, or out of sight, leaves the journal's score and names the record."""
    run = write_journal(write_run(tmp_path, {0}), ending=ending)
    assert score_run(run, board()).edited == ()
    change(run)
    scored = score_run(run, board())
    assert (scored.score.mean, len(scored.edited)) == (0.8125, 1)
    assert any("record of h00" in caveat for caveat in scored.summary.caveats)


def test_the_journal_alone_gives_the_whole_records(tmp_path):
    """An edit to any field is noticed, and changes the digest by which diagnoses are kept."""
    before = read_run(write_journal(write_run(tmp_path, {0})))
    edit(tmp_path, "h01", totals={"cost_usd": 99})
    assert "h01 differs from the journal in totals" in read_run(tmp_path).edited[0]
    for path in tmp_path.glob("households/*"):
        path.unlink()
    after = read_run(tmp_path)
    assert (after.records, len(after.edited)) == (before.records, 4)
    assert after.digest != before.digest


def test_a_journal_as_an_editor_saves_it_reads_the_same(tmp_path):
    """One of a later format asks for an upgrade."""
    before, journal = read_run(write_journal(write_run(tmp_path))), tmp_path / "journal.jsonl"
    text = journal.read_bytes()
    journal.write_bytes(b"\r\n" + text.replace(b"\n", b"\r\n").rstrip())
    assert read_run(tmp_path) == before
    journal.write_bytes(text.replace(b'"format": 2', b'"format": 3', 1))
    with pytest.raises(RunError, match=r"format 3.*Upgrade"):
        read_run(tmp_path)


def test_a_journal_older_than_the_records_is_refused(tmp_path):
    """That holds too where its last line is torn."""
    journal = write_journal(write_run(tmp_path)) / "journal.jsonl"
    journal.write_bytes(journal.read_bytes()[:-5])
    with pytest.raises(RunError, match="lacks the end of h03"):
        read_run(tmp_path)


def test_records_that_an_old_journal_cannot_vouch_for_are_said_to_be_unchecked(tmp_path):
    run = write_journal(write_run(tmp_path), ending=None)
    assert "could not be checked" in score_run(run, board()).summary.caveats[0]


def test_a_record_without_a_model_takes_nobody_elses_baseline(tmp_path):
    """It is the manifest's model if there is one, and otherwise said to be unknown."""
    frozen = board(predictions=lambda model: {"h00": {}} if model == "gemini-4-argon" else {})
    scored = score_run(write_run(tmp_path / "a", model=None), frozen)
    assert (scored.label, scored.baseline_score) == ("unknown model+pe-tool", None)
    assert "name no model" in scored.summary.caveats[0]
    named = write_run(tmp_path / "b", model=None, manifest={"model": "mine"})
    assert read_run(named).model == "mine"


@pytest.mark.parametrize(
    ("first", "rest", "said"),
    [
        ("gpt-6", "gpt-6", None),
        ("gpt-6-2026-09-01", "gpt-6-2026-09-01", "was served as gpt-6-2026-09-01 (4 households)"),
        ("gpt-6-20260901", "openai/gpt-6", "was served as"),
        ("gpt-6-mini", "gpt-6", "changed: gpt-6+pe-tool pools the answers of gpt-6 (3 households)"),
        ("gpt-6-1", "gpt-6-1", "Another model was served"),
    ],
)
def test_another_served_model_is_named_and_a_snapshot_only_noted(tmp_path, first, rest, said):
    run = write_run(tmp_path, model="gpt-6", turns=[{"response_model": rest}])
    edit(run, "h00", turns=[{"response_model": first}])
    note = serving_note(read_run(run))
    assert said in note if said else note is None
    assert (note in score_run(run, board()).summary.caveats) == bool(said)


def test_a_run_is_rescored_on_an_upgraded_board(tmp_path):
    """The answers that changed sides are listed. A board that is no descendant is refused."""
    parent = SimpleNamespace(
        identity="board",
        references={f"h{n:02}": REFERENCES for n in range(4)},
        renamed={},
        dropped=(),
    )
    moved = REFERENCES | {"tax": 0.0}
    child = board(identity="child", references=moved, ancestors=[parent])
    run = write_run(tmp_path, {0, 1, 2})
    summary = score_run(run, child).summary
    assert summary.summary[0].weighted_exact == 0.8125
    assert [(c.scenario_id, c.old_reference, c.hit) for c in summary.rescored.changed_sides] == [
        (f"h{n:02}", 100, n < 3) for n in range(4)
    ]
    assert "3 answers became right and 1 became wrong" in summary.caveats[0]
    with pytest.raises(RunError, match="not run on this board"):
        score_run(run, board(identity="stranger", ancestors=[]))


CLEAN_SOURCES = [{"url": "https://irs.example/github.com", "title": "Not on github.com"}]


@pytest.mark.parametrize(
    ("search", "verdict"),
    [
        ({"queries": ["PolicyBench answers"]}, "households"),
        ({"sources": [{"url": "https://a.example/?q=policy%20bench"}]}, "households"),
        ({"sources": [{"url": "https://a.example", "title": "Policy-Bench"}]}, "households"),
        ({"sources": [{"url": "https://redirect.example/x", "title": "github.com"}]}, "households"),
        ({"sources": [{"url": "https://Raw.GitHubUserContent.com:443/a"}]}, "households"),
        ({"queries": ["snap limits"]}, "unknown"),
        ({"queries": ["silver policy benchmark premium"], "sources": CLEAN_SOURCES}, None),
        ({"sources": [{"url": "https://notgithub.com", "title": "github.com.example"}]}, None),
    ],
)
def test_the_score_is_given_without_households_that_may_be_contaminated(tmp_path, search, verdict):
    run = write_run(tmp_path, {0, 1}, searches=[{"queries": ["snap"]}, {"sources": CLEAN_SOURCES}])
    edit(run, "h03", searches=[search])
    found = score_run(run, board()).summary.contamination
    for kind in ("households", "unknown"):
        assert getattr(found, kind) == (("h03",) if kind == verdict else ())
    assert found.score_without == (0.5 if verdict else 0.625)


def test_a_records_own_blocked_domains_contaminate(tmp_path):
    run = write_run(tmp_path, searches=[{"sources": CLEAN_SOURCES}])
    edit(run, "h01", blocked_domains=["irs.example"])
    assert score_run(run, board()).summary.contamination.households == ("h01",)


def test_a_manifest_nested_past_all_reason_is_refused(tmp_path):
    (write_run(tmp_path) / "manifest-2.json").write_text("[" * 100_000 + "]" * 100_000)
    with pytest.raises(RunError, match=r"manifest-2\.json is damaged"):
        read_run(tmp_path)


def test_a_call_is_read_under_the_names_of_the_upgraded_board(tmp_path):
    """Wages were renamed twice since the run and tips dropped, so only the age is a mistake."""
    steps = [("parent", {"pay": "earnings"}, ()), ("board", {"wages": "pay"}, ("tips",))]
    ancestors = [
        SimpleNamespace(identity=identity, renamed=renamed, dropped=dropped, references={})
        for identity, renamed, dropped in steps
    ]
    calls = [call(alone(age=9, wages=70, tips=5), {"tax": 79})]
    run = write_run(tmp_path, size=1, predictions={"tax": 79}, turns=[{"calls": calls}])
    (record,) = score_run(run, board(identity="child", ancestors=ancestors)).records
    engine = taxing(lambda total: total("earnings") + total("age"))
    found = diagnose_record(record, household(alone(age=30, earnings=70), {"tax": 100}), engine)
    assert [difference.name for difference in found.differences] == ["head.age"]
