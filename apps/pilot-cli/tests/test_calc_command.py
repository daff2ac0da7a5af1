"""`pilot calc`: one result a line, in order, and nothing else on standard output."""

import json

import pytest

pytestmark = pytest.mark.engine


def wage(amount):
    situation = {"people": {"a": {"age": 40, "employment_income": amount}}}
    return json.dumps({"situation": situation, "variables": ["employee_medicare_tax"]})


def taxes(output):
    results = map(json.loads, output.splitlines())
    return [
        each.get("error") or each["results"]["employee_medicare_tax"]["values"]["a"]
        for each in results
    ]


def test_each_line_gets_its_result_and_a_bad_one_costs_only_itself(pilot):
    result = pilot("calc", "-", stdin="\n".join([wage(2_000), "nonsense", wage(1_000)]))
    assert (result.code, taxes(result.out)) == (0, [29, "validation", 14.5])


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (f"\ufeff{wage(2_000)}\r\n\r\n{wage(1_000)}\r\n", [29, 14.5]),
        (json.dumps(json.loads(wage(1_000)), indent=2), [14.5]),
        ("", []),
    ],
    ids=["saved on Windows", "one call over many lines", "empty"],
)
def test_a_file_as_an_editor_saves_it(pilot, tmp_path, content, expected):
    (tmp_path / "calls").write_bytes(content.encode())
    assert taxes(pilot("calc", tmp_path / "calls").out) == expected


def test_hints_are_added_only_when_asked_for(pilot):
    plain, hinted = (pilot("calc", "-", *flag, stdin=wage(1_000)).out for flag in ([], ["--hints"]))
    assert "hints" not in json.loads(plain)
    assert [hint["variable"] for hint in json.loads(hinted)["hints"]] == ["state_code"]


def test_a_witness_runs_with_its_what_if(pilot):
    what_if = {"steps": [{"variable": "employment_income", "value": 2_000}]}
    witness = json.dumps(json.loads(wage(1_000)) | {"what_if": what_if})
    assert taxes(pilot("calc", "-", stdin=f"{witness}\n{wage(1_000)}").out) == [29, 14.5]


def test_a_file_that_cannot_be_read_is_one_message(pilot, tmp_path):
    (tmp_path / "wide").write_bytes(wage(1).encode("utf-16"))
    for name, cause in (("wide", "is not UTF-8"), ("missing", "missing")):
        result = pilot("calc", tmp_path / name)
        assert (result.code, result.out) == (2, "")
        assert cause in result.err


def test_the_known_neighbours_pass_as_one_file(pilot, shared):
    file = shared / "cases/neighbours.jsonl"
    results = [json.loads(line)["results"] for line in pilot("calc", file).out.splitlines()]
    assert [next(iter(each.values()))["values"] for each in results] == [
        json.loads(line)["expected"] for line in file.read_text().splitlines()
    ]
