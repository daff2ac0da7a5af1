"""Readings as data: anyone's file, the stored one, and a reader's tries."""

import json

import pytest
from test_diagnosed_runs import HOME, scored
from toy_return import FEDERAL, ToyReturn

from diagnose import (
    Claim,
    RunError,
    current_diagnoses,
    read_diagnosis,
    read_readings,
    write_diagnoses,
)

# Words that the built-in reader does not know.
WORDS = "Of $65,000 I knock off the standard, which is fifteen thousand and ten (15,010) or so."
CLAIM = {"type": "value", "step": "standard_deduction", "value": 15_010, "quote": "ten (15,010)"}
GOOD = {"scenario_id": "s1", "variable": FEDERAL, "reader": "judge", "claims": [CLAIM]}


@pytest.fixture
def run(tmp_path):
    return scored("gpt", HOME, FEDERAL, 5_750.8, WORDS, path=tmp_path / "run")


def checked(run, path, *lines):
    path.write_text("\n".join(n if isinstance(n, str) else json.dumps(n) for n in lines))
    given = read_readings(path, model="gpt")
    summary = write_diagnoses([run], ToyReturn(), readings=given.readings).summary
    return summary.misses[0], given.refusals(summary.readings)


def claiming(**changed):
    return GOOD | {"claims": [CLAIM | changed]}


def test_each_bad_line_is_refused_with_its_cause_and_the_good_one_counts(run, tmp_path):
    bad = {
        "not one JSON object": '{"scenario_id": ',
        "not a JSON object": "[1]",
        "lacks variable": {"scenario_id": "s1", "claims": []},
        'unknown field "claim"': GOOD | {"claim": []},
        "its format": GOOD | {"format": 2},
        "claims must be a list": GOOD | {"claims": "none"},
        "none of value": claiming(type="guess"),
        "lacks quote": claiming(quote=""),
        "must be a number": claiming(value=float("nan")),
        "is not in the explanation": claiming(quote="the standard is 15,010"),
        '"standard" is no step': claiming(step="standard"),
        "is no miss": GOOD | {"scenario_id": "s9"},
    }
    miss, refusals = checked(run, tmp_path / "mine.jsonl", *bad.values(), "", GOOD)
    assert (miss.finding, miss.reader, miss.kind) == ("reproduced", "judge", "law_value")
    assert len(refusals) == len(bad)
    for number, (cause, refusal) in enumerate(zip(bad, refusals, strict=True), 1):
        assert refusal.startswith(f"line {number}: ") and cause in refusal


@pytest.mark.parametrize(("encoding", "end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r")])
def test_a_file_saved_otherwise_reads_alike(tmp_path, encoding, end):
    path = tmp_path / "mine.jsonl"
    path.write_bytes((json.dumps(GOOD | {"reader": None}) + end + end).encode(encoding))
    (reading,) = read_readings(path, model="gpt").readings
    assert (reading.reader, reading.claims) == ("mine.jsonl", (Claim(**CLAIM),))


def test_stored_readings_give_the_same_files_again_until_their_reader_says_otherwise(run, tmp_path):
    miss, _ = checked(run, tmp_path / "mine.jsonl", GOOD)
    files = {path: path.read_bytes() for path in run.results_folder.iterdir()}
    write_diagnoses([run], ToyReturn())
    assert {path: path.read_bytes() for path in files} == files
    assert read_diagnosis(run.results_folder / "diagnosis.json").misses == (miss,)
    withdrawn = GOOD | {"claims": [{"type": "no_working"}]}
    assert checked(run, tmp_path / "mine.jsonl", withdrawn)[0].finding == "unexplained"


def test_a_damaged_stored_file_is_not_written_over(run, tmp_path):
    checked(run, tmp_path / "mine.jsonl", GOOD)
    path = run.results_folder / "readings.jsonl"
    path.write_text(damaged := path.read_text() + "{half")
    with pytest.raises(RunError, match="line 3"):
        write_diagnoses([run], ToyReturn())
    assert path.read_text() == damaged


class Reader:
    name = "model"

    def __init__(self, *replies):
        self.replies, self.told = list(replies), []

    def read(self, cases):
        (case,) = cases
        self.told.append(case.earlier and case.earlier.refusals)
        reply = self.replies.pop(0)
        return [reply and case.reading(self.name, [Claim(**reply)])]


def test_a_reader_is_told_why_and_no_miss_is_read_more_than_twice(run):
    wrong = CLAIM | {"step": "standard"}
    reader = Reader(wrong, None, wrong)
    for _ in range(3):
        (summary,) = current_diagnoses([run], ToyReturn(), readers=[reader])
    assert summary.misses[0].finding == "unexplained"
    assert [told and "no step" in told[0] for told in reader.told] == [None, True, True]


def test_a_second_try_may_close(run):
    reader = Reader(CLAIM | {"value": 15_000}, CLAIM)
    (miss,) = write_diagnoses([run], ToyReturn(), readers=[reader]).summary.misses
    assert (miss.finding, miss.reader) == ("reproduced", "model")


def test_repeats_are_never_given_each_other_s_stored_readings(run, tmp_path):
    words = "Of $65,000 I knock off the standard, fifteen thousand and one (15,001) or so."
    repeat = scored("gpt", HOME, FEDERAL, 5_751.88, words, path=tmp_path / "repeat")
    write_diagnoses([run], ToyReturn(), readers=[Reader(CLAIM)])
    for _ in range(2):
        first, second = write_diagnoses([run, repeat], ToyReturn()).runs
    stored = [[each.reader for each in own.summary.readings] for own in (first, second)]
    assert stored == [["built-in", "model"], ["built-in"]]


def test_a_line_that_fits_one_repeat_is_not_refused(run, tmp_path):
    (tmp_path / "mine.jsonl").write_text(json.dumps(GOOD))
    given = read_readings(tmp_path / "mine.jsonl", model="gpt")
    repeat = scored("gpt", HOME, FEDERAL, 9, "Nine.", path=tmp_path / "repeat")
    summary = write_diagnoses([run, repeat], ToyReturn(), readings=given.readings).summary
    assert given.refusals(summary.readings) == []
