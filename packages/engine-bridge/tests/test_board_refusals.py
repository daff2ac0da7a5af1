"""A board that is wrong or ambiguous is refused with its file, its row and the cause."""

import gzip

import pytest
from made_boards import (
    REFERENCES,
    SCENARIOS,
    exclusions,
    make_board,
    references_table,
    scenarios,
    scenarios_table,
    weights,
)

from engine_bridge import BoardError, read_board
from engine_bridge._board.storage import files as board_files

YEAR = "2026-01-01.2026-12-31"
CLEAN_SCENARIOS = scenarios_table(SCENARIOS)


def with_reference(*row):
    return references_table([*REFERENCES, row])


WRONG_FILES = {
    "reference_outputs.csv": [
        (with_reference("b_family", "SNAP", "1"), r"row 7: duplicate reference .*row 4"),
        (with_reference("c", "snap", "1"), "row 7: a reference without a household: 'c'"),
        (with_reference("a_single", "spouse_wic_eligible", "1"), "row 7: unknown output .* head"),
        (with_reference("a_single", "head_wic_eligible", "2"), "row 7: .* must be 0 or 1"),
        (references_table(REFERENCES[:2]), "no reference for b_family"),
        ("scenario_id,variable,amount\n", "no header row has the column value"),
        ("scenario_id,variable,value,Value\n", "row 1: duplicate column value"),
        ('scenario_id,variable,value\na_single,"snap,1\n', "row 2: broken quotation marks"),
        ("", "no header row"),
        (references_table().encode("utf-16"), "not UTF-8"),
    ],
    "scenarios.csv": [
        ("scenario_id,scenario_json\n", "no households"),
        (CLEAN_SCENARIOS.replace("b_family", "A_single"), r"row 3: duplicate scenario_id"),
        ("scenario_id,scenario_json\na,{\n", "row 2, scenario_json: not valid JSON"),
        ("scenario_id,scenario_json\na," + "[" * 100_000, "nested too deeply"),
        (CLEAN_SCENARIOS.replace('""year""', '""state""'), "row 2.* duplicate key 'state'"),
    ],
    "reference_exclusions.json": [
        (exclusions(("b_family", "tanf", "x")), r"exclusions\[0\]: b_family has no reference"),
        (exclusions(*[("b_family", "snap", "x")] * 2), r"exclusions\[1\]: duplicate exclusion"),
        (exclusions(("b_family", "snap", None)), "reason_code must be text"),
        ({"exclusion": []}, "exclusions must be a list"),
        ('{"exclusions": [],}', r"not valid JSON .*line 1"),
        (b'{"exclusions": "\xe9"}', "not UTF-8"),
    ],
    "population_weights.json": [
        (weights(snap=1), "no weight for payroll_tax"),
        (weights(snap=-1), "household: snap must be a number"),
        (weights(snap="0,5"), "household: snap must be a number"),
        ({"countries": {"uk": {}}}, "countries.us must be a JSON object"),
    ],
    "conventions.json": [
        ({"gov.x": {"2026": 1}}, "gov.x: '2026' is not a period"),
        ({"gov.x": {"2026-12-31.2026-01-01": 1}}, "is not a period"),
        ({"gov.x": {"2026-01-01.2026-02-30": 1}}, "is not a period"),
        ({"gov.x": {YEAR: 1, "2026-06-01.2027-01-01": 2}}, "overlap"),
        ({"gov.x": {YEAR: "1,200"}}, "must be a number.* not the text '1,200'"),
        ({"gov.x": {YEAR: float("nan")}}, "must be a number.* not nan"),
    ],
    "reference_outputs.csv.meta.json": [
        ({"policyengine_bundles": {"us": {"model_version": "2.1; ls"}}}, "must be a version"),
    ],
    "board.json": [({"format": 9}, "format 9.* newer release"), ({}, "format must be")],
    "ancestors.json": [({"ancestors": [{"identity": 1}]}, r"ancestors\[0\].identity must be text")],
    "rulings.json": [({"rulings": [], "references": "none"}, "references must be a list")],
    "prompts.jsonl": [
        ('{"scenario_id": "a_single", "tool": "t", "json": "j"}', "no prompt for b_family"),
        ('{"scenario_id": "a_single", "tool": "t"}', "row 1: json must be text"),
        ('{"scenario_id": "a", "tool": "t", "json": "j"}\n' * 2, "row 2: duplicate prompt"),
    ],
    "data.json.gz": [(b"plain", "cannot be read"), (gzip.compress(b"{}")[:-9], "cannot be read")],
}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        # Only the engine can say that a name is none of its variables.
        pytest.param(
            name,
            content,
            message,
            id=f"{name}-{number}",
            marks=[pytest.mark.engine] if "unknown output" in message else [],
        )
        for name, cases in WRONG_FILES.items()
        for number, (content, message) in enumerate(cases)
    ],
)
def test_wrong_file(tmp_path, name, content, message):
    """Each fault is refused in one line that starts with its file."""
    with pytest.raises(BoardError, match=message) as refusal:
        read_board(make_board(tmp_path, {name: content}))
    assert str(refusal.value).startswith(str(tmp_path / name))
    assert "\n" not in str(refusal.value)


def person(name="head", **fields):
    return {"name": name, "age": 30, "employment_income": 0} | fields


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"state": "Texas"}, "state must be a postal code"),
        ({"country": "uk"}, "US's alone"),
        ({"year": "2026"}, "year must be a number"),
        ({"year": 2025}, "a board has one year"),
        ({"adults": [], "children": []}, "0 people"),
        ({"adults": [person(f"p{n}") for n in range(16)]}, "17 people"),
        ({"adults": [person(), person("Head")]}, "duplicate names"),
        ({"adults": [person("a\x1b[2J")]}, r"adults\[0\].name must be one line"),
        ({"adults": [person(age=-1)]}, "age must be from 0 to 130"),
        ({"adults": [person(employment_income="1,200")]}, "employment_income must be a number"),
        ({"adults": [person(inputs={"age": 31})]}, "age is given twice"),
        ({"adults": [person(inputs={"is_blind": "no"})]}, "is_blind must be true or false"),
        ({"adults": [person(inputs={"rent": float("nan")})]}, "inputs: rent must be"),
        ({"adults": [person(n, inputs={"is_tax_unit_head": True}) for n in "ab"]}, "more than one"),
        ({"tax_unit_inputs": {"members": 1}}, "'members' is not the name of a variable"),
        ({"household_inputs": {"state_code": "NY"}}, "contradicts state"),
    ],
)
def test_wrong_household(tmp_path, change, message):
    """A fault inside a household is refused with its row and its path in the JSON."""
    households = scenarios()
    households["b_family"] |= change
    with pytest.raises(BoardError, match=f"scenarios.csv, row 3, scenario_json: .*{message}"):
        read_board(make_board(tmp_path, households=households))


@pytest.mark.parametrize(
    "name", ["../x", "a/b", "a\\b", "..", ".hidden", "a.", "C:x", "NUL", "=1+1", "", "a" * 101]
)
def test_ids_cannot_become_paths(tmp_path, name):
    """An id that is not a plain file name on every system is refused."""
    with pytest.raises(
        BoardError, match=r"row 2: scenario_id (.* cannot be a file's name|is empty)"
    ):
        read_board(make_board(tmp_path, households={name: SCENARIOS["a_single"]}))


def test_missing_things(tmp_path):
    """No folder, a file for a folder, and a missing file each say so."""
    with pytest.raises(BoardError, match="does not exist"):
        read_board(tmp_path / "nowhere")
    (make_board(tmp_path) / "reference_outputs.csv").unlink()
    with pytest.raises(BoardError, match="a board is a folder"):
        read_board(tmp_path / "scenarios.csv")
    with pytest.raises(BoardError, match=r"reference_outputs\.csv is missing"):
        read_board(tmp_path)


def test_file_past_its_limit(tmp_path):
    """A file that is too large is refused for its size, before its content is looked at."""
    with (make_board(tmp_path) / "scenarios.csv").open("ab") as stream:
        stream.truncate(100_000_001)
    with pytest.raises(BoardError, match="limit of 100 MB"):
        read_board(tmp_path)


@pytest.mark.parametrize("name", ["data.json", "predictions.csv"])
def test_limit_holds_for_unpacked_content(tmp_path, monkeypatch, name):
    """A small packed file cannot unpack past the limit."""
    monkeypatch.setitem(board_files._MAX_MEGABYTES, name, 1)
    content = b"model,scenario_id,variable,prediction\n" + (b" " * 999 + b"\n") * 1_001
    with pytest.raises(BoardError, match="limit of 1 MB"):
        read_board(make_board(tmp_path, {f"{name}.gz": gzip.compress(content)})).predictions("m")


def test_too_many_households(tmp_path):
    """A board past the limit is refused before any household is parsed."""
    text = "scenario_id,scenario_json\n" + "".join(f"h{n},?\n" for n in range(20_001))
    with pytest.raises(BoardError, match="limit of 20,000 households"):
        read_board(make_board(tmp_path, {"scenarios.csv": text}))
