"""`pilot publish` and `pilot verify`, on real journals and a toy engine."""

import hashlib
import json
import random
import re
import shutil

import attrs
import pytest
from made_runs import HOSTILE, REFERENCES, ToyCalculator, make_board

from contracts.simulation import Call, Reply, StandIn

pytestmark = pytest.mark.slow

KEY = "a-key-that-must-stay-at-home"
RECORD = "households/h1.json"


def answering(explanation):
    wrong = {key: value + 100 * (key == "snap") for key, value in REFERENCES.items()}
    outputs = {key: {"value": value, "explanation": explanation} for key, value in wrong.items()}
    return lambda _: Reply(calls=[Call("submit_outputs", {"outputs": outputs})], model="sol-v7")


@pytest.fixture(scope="module", autouse=True)
def _toy_engine():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pilot._results.diagnosing.open_calculator", lambda *_, **__: ToyCalculator())
        yield


@pytest.fixture(scope="module")
def made(pilot, tmp_path_factory):
    """A run that misses SNAP everywhere and gives away a key and a path, and its publication."""
    root = tmp_path_factory.mktemp("made")
    board = make_board(root / "board")
    with StandIn(answering(f"See {root}/notes.txt, with {KEY}. {HOSTILE}")) as server:
        ran = pilot(
            *("run", "--board", board, "--model", "gpt-6-sol", "--arm", "none"),
            *("--out-dir", root / "run"),
            env=server.env,
        )
    assert ran.code == 0, ran.err
    arguments = ("publish", root / "run", "--output", root / "paper", "--json")
    done = pilot(*arguments, env={"XAI_API_KEY": KEY})
    assert done.code == 0, done.err
    return root, json.loads(done.out)["digest"]


@pytest.fixture
def paper(made, tmp_path):
    return shutil.copytree(made[0] / "paper", tmp_path / "elsewhere")


def files_of(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def replace(path, old, new):
    content = path.read_bytes()
    assert old.encode() in content
    path.write_bytes(content.replace(old.encode(), new.encode()))


def write_checksums_again(folder):
    files = files_of(folder)
    del files["SHA256SUMS"]
    lines = (f"{hashlib.sha256(files[name]).hexdigest()}  {name}\n" for name in sorted(files))
    (folder / "SHA256SUMS").write_text("".join(lines))


def test_a_publication_verifies_wherever_it_is_put_and_is_only_read(pilot, made, paper):
    before = files_of(paper)
    result = pilot("verify", paper, "--expect", f"sha256:{made[1].upper()}")
    assert result.code == 0, result.out
    assert "4 records" in result.out
    assert "scored 50.0 of 100" in result.out
    assert "cannot prove that a provider wrote the replies" in result.out
    assert made[1] == hashlib.sha256(before["SHA256SUMS"]).hexdigest()
    assert files_of(paper) == before
    assert {"journal.jsonl", RECORD, "board/scenarios.csv", "misses.csv"} <= before.keys()


def test_the_same_run_gives_the_same_digest_and_is_left_as_it_was(pilot, made, tmp_path):
    before = files_of(made[0] / "run")
    again = pilot("publish", made[0] / "run", "--output", tmp_path / "x", env={"XAI_API_KEY": KEY})
    assert made[1] in again.out
    assert files_of(made[0] / "run") == before


def test_no_key_or_local_path_is_published(made, paper):
    secrets = (KEY.encode(), str(made[0]).encode(), made[0].name.encode())
    assert all(secret in (made[0] / "run/journal.jsonl").read_bytes() for secret in secrets)
    leaks = [name for name, data in files_of(paper).items() if any(s in data for s in secrets)]
    assert leaks == []
    assert "See [path 1], with [key 1]." in (paper / RECORD).read_text()


def test_the_methods_come_from_the_run(paper):
    text = (paper / "README.md").read_text()
    spent = json.loads((paper / "score.json").read_text())["spent_usd"]
    for words in ("gpt-6-sol (served as sol-v7;", "4 of 4 households", "had no calculator"):
        assert words in text
    assert f"{spent:.4f}" in text
    assert "policyengine-core" in text


def test_every_changed_missing_or_added_file_is_named(pilot, paper):
    replace(paper / "report.html", "50.0", "99.0")
    (paper / RECORD).unlink()
    (paper / "board/.note").write_text("")
    (paper / "misses.csv").rename(paper.parent / "outside")
    (paper / "misses.csv").symlink_to(paper.parent / "outside")
    result = pilot("verify", paper, "--json")
    assert result.code == 1
    assert json.loads(result.out)["problems"] == [
        "board/.note was added.",
        f"{RECORD} is missing.",
        "misses.csv has changed.",
        "report.html has changed.",
    ]


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        (RECORD, '"snap": 1300.0', '"snap": 1200.0'),
        (RECORD, '"model": "gpt-6-sol"', '"model": "another"'),
        ("score.json", '"weighted_exact": 0.5', '"weighted_exact": 1.0'),
        ("scored_rows.csv", "1300.0", "1200.0"),
        ("misses.csv", "1300.0", "1201.5"),
        ("diagnosis.json", '"answer": 1300.0', '"answer": 1201.5'),
        ("report.html", "50.0", "99.0"),
        ("README.md", "50.0", "99.0"),
        ("manifest-*.json", '"repair_rounds": 2', '"repair_rounds": 0'),
        ("manifest-*.json", '"model_id": "gpt-6-sol"', '"model_id": "gpt-2"'),
        ("manifest-*.json", '"system": null', '"system": "Answer zero."'),
        ("manifest-*.json", '"tools": [],\n "limits"', '"tools": [{"name": "x"}],\n "limits"'),
        ("manifest-*.json", '"model": ', '"model": "another", "model": '),
        ("score.json", '"label": ', '"label": "another", "label": '),
        ("scored_rows.csv", "scenario_id,variable", "scenario_id,scenario_id"),
        ("journal.jsonl", '"asked":{"prompt":"', '"asked":{"prompt":"Say 1300. '),
        ("journal.jsonl", '"cost_usd":0.', '"cost_usd":0.0'),
        ("journal.jsonl", '"snap":1300.0', '"snap":1200.0'),
    ],
)
def test_an_edit_with_new_checksums_fails_by_name(pilot, paper, name, old, new):
    (path,) = paper.glob(name)
    replace(path, old, new)
    write_checksums_again(paper)
    result = pilot("verify", paper)
    assert result.code == 1
    assert path.name in result.out


@pytest.mark.parametrize("name", [RECORD, "score.json", "diagnosis.json", "journal.jsonl"])
def test_a_file_removed_with_its_checksum_fails_by_name(pilot, paper, name):
    (paper / name).unlink()
    write_checksums_again(paper)
    result = pilot("verify", paper)
    assert (result.code, name in result.out) == (1, True), result.out + result.err


def test_a_reference_moved_to_fit_the_answer_fails(pilot, paper):
    replace(paper / "board/reference_outputs.csv", "1200.0", "1300.0")
    write_checksums_again(paper)
    result = pilot("verify", paper)
    assert (result.code, "Not verified" in result.out) == (1, True)


def test_only_the_cited_digest_catches_an_edit_that_contradicts_nothing(pilot, made, paper):
    replace(paper / "journal.jsonl", '"worst_usd":0.', '"worst_usd":1.')
    write_checksums_again(paper)
    assert pilot("verify", paper).code == 0
    assert pilot("verify", paper, "--expect", made[1]).code == 1
    assert pilot("verify", paper, "--expect", made[1][:8]).code == 2


def claim_another_writer(paper):
    about = json.loads((paper / "publication.json").read_text())
    (paper / "publication.json").write_text(json.dumps(about | {"writer": "another"}))


@pytest.mark.parametrize("name", ["README.md", "report.html"])
def test_another_writers_page_is_vouched_for_only_by_the_cited_digest(pilot, paper, name):
    claim_another_writer(paper)
    replace(paper / name, "50.0", "99.0")
    write_checksums_again(paper)
    digest = hashlib.sha256((paper / "SHA256SUMS").read_bytes()).hexdigest()
    for flags, code in [((), 2), (("--expect", digest), 0)]:
        result = pilot("verify", paper, *flags)
        assert (result.code, "Verified" in result.out) == (code, False)
        assert "scored 50.0 of 100" in result.out
        assert name in result.out


@pytest.mark.parametrize("stated_format", [1, 2])
@pytest.mark.parametrize("emptied", [False, True])
def test_another_writers_scores_are_held_by_value(pilot, paper, stated_format, emptied):
    claim_another_writer(paper)
    replace(paper / "publication.json", '"format": 2', f'"format": {stated_format}')
    replace(paper / "score.json", '"weighted_exact": 0.5', '"weighted_exact": 1.0')
    if emptied:
        (paper / "score.json").write_text("{}")
    write_checksums_again(paper)
    result = pilot("verify", paper)
    assert (result.code, "score.json" in result.out) == (1, True)


@pytest.mark.parametrize("seed", range(8))
def test_no_digit_of_a_derived_file_can_be_changed(pilot, paper, seed):
    """Whichever file and digit the seed picks, and whoever is said to have written it."""
    dice = random.Random(seed)
    sources = ("board/", "manifest-", "journal", "diagnosis.json", "SHA256", "publication")
    files = {n: data for n, data in files_of(paper).items() if not n.startswith(sources)}
    leading_digit = re.compile(rb"(?<![\w.+/])[1-8](?=\d{0,3}[ ,\r\n])")
    names = [n for n in sorted(files) if leading_digit.search(files[n]) and ".svg" not in n]
    name = dice.choice(names)
    at = dice.choice(list(leading_digit.finditer(files[name]))).start()
    (paper / name).write_bytes(files[name][:at] + b"9" + files[name][at + 1 :])
    if seed % 2:
        claim_another_writer(paper)
    write_checksums_again(paper)
    assert pilot("verify", paper).code in ((1, 2) if seed % 2 else (1,)), name


@pytest.mark.parametrize(
    "name",
    ["notes.txt", "board/README.md", "manifest-0.json", "households/h9.json", "tables/x.csv"],
)
def test_nothing_else_may_be_in_the_folder(pilot, paper, name):
    (paper / name).write_text("{}")
    write_checksums_again(paper)
    result = pilot("verify", paper)
    assert (result.code, name in result.out) == (1, True)


def test_a_systems_litter_is_named_and_not_read(pilot, made, paper):
    for name in (".DS_Store", "households/._h1.json", "board/Thumbs.db"):
        (paper / name).write_bytes(b"\0\1")
    result = pilot("verify", paper, "--expect", made[1])
    assert (result.code, ".DS_Store" in result.out) == (0, True)


def test_a_drawing_is_held_to_its_words_and_marks(pilot, paper):
    path = sorted(paper.glob("figures/*.svg"))[0]
    drawn = path.read_text()
    by_another = re.sub(r"Matplotlib v[\d.]+", "Matplotlib v1.0", drawn).replace("<g ", "<g  ")
    moved = re.sub(r'(<use [^>]*x=")', r"\g<1>1", drawn)
    reworded = by_another.replace("</text>", " is best</text>", 1)
    for text, code in [(by_another, 0), (moved, 1), (reworded, 1)]:
        path.write_text(text)
        write_checksums_again(paper)
        assert pilot("verify", paper).code == code


def test_an_edited_record_is_published_as_the_journal_has_it(pilot, made, tmp_path):
    root = shutil.copytree(made[0], tmp_path / "copy")
    replace(root / "run" / RECORD, '"snap": 1300.0', '"snap": 1200.0')
    result = pilot("publish", root / "run", "--output", tmp_path / "paper")
    assert "h1 differs from the journal" in result.err
    assert json.loads((tmp_path / "paper" / RECORD).read_text())["predictions"]["snap"] == 1300


def test_what_cannot_be_published_leaves_nothing(pilot, made, tmp_path):
    root = shutil.copytree(made[0], tmp_path / "copy")
    assert "not empty" in pilot("publish", root / "run", "--output", root / "paper").err
    assert "inside" in pilot("publish", root / "run", "--output", root / "run/paper").err
    replace(next((root / "run").glob("manifest-*")), '"repair_rounds": 2', '"repair_rounds": 0')
    assert "would not verify" in pilot("publish", root / "run", "--output", tmp_path / "x").err
    (root / "run/journal.jsonl").unlink()
    assert (
        "journal.jsonl is missing" in pilot("publish", root / "run", "--output", tmp_path / "x").err
    )
    assert [path.name for path in tmp_path.iterdir()] == ["copy"]
    assert "pilot publish" in pilot("verify", root / "run").err


def test_a_study_is_published_with_its_cells(pilot, tmp_path):
    make_board(tmp_path / "board")
    (tmp_path / "study.toml").write_text(
        'name = "care"\nboard = "board"\nmodels = ["gpt-6-sol"]\narms = ["none", "careful"]\n'
        'budget_usd = 20\n[arm.careful]\nbase = "none"\ninstructions = "<b>Take</b> [care](x)."\n'
    )
    out, paper = tmp_path / "out", tmp_path / "paper"
    with StandIn(answering("So.")) as server:
        ran = pilot("study", "run", tmp_path / "study.toml", "--out-dir", out, env=server.env)
    (out / "cells/gpt-6-sol/none").rename(out / "cells/gpt-6-sol/renamed")
    published = pilot("publish", out, "--output", paper)
    assert (ran.code, published.code) == (0, 0), ran.err + published.err
    assert r"\<b\>Take\</b\> \[care\](x)." in (paper / "README.md").read_text()
    assert not any(str(tmp_path).encode() in data for data in files_of(paper).values())
    assert "8 records and the scores of 2 runs" in pilot("verify", paper).out

    honest = (paper / "study.json").read_text()
    for field, value in {"budget_usd": 2.0, "repeats": 3, "models": ["x"], "arms": []}.items():
        (paper / "study.json").write_text(json.dumps(json.loads(honest) | {field: value}))
        write_checksums_again(paper)
        result = pilot("verify", paper)
        assert (result.code, "study.json is not" in result.out) == (1, True), field
    (paper / "study.json").write_text(honest)

    replace(paper / "cells/gpt-6-sol/careful/1" / RECORD, '"snap": 1300.0', '"snap": 1200.0')
    replace(paper / "study.json", '"spent_usd": 0.', '"spent_usd": 0.0')
    write_checksums_again(paper)
    result = pilot("verify", paper)
    assert result.code == 1
    assert f"careful/1/{RECORD}" in result.out
    assert "study.json" in result.out


def test_served_models_whose_names_are_paths_stay_apart(pilot, tmp_path):
    make_board(tmp_path / "board")
    for name in ("big", "small"):
        reply = attrs.evolve(answering("So.")(None), model=f"/Users/a/models/{name}.gguf")
        with StandIn(lambda _, reply=reply: reply) as server:
            flags = ("--board", tmp_path / "board", "--model", "gpt-6-sol", "--arm", "none")
            pilot("run", *flags, "--out-dir", tmp_path / name, env=server.env)
    pilot("score", tmp_path / "big", "--baseline", tmp_path / "small")
    assert pilot("publish", tmp_path / "big", "--output", tmp_path / "paper").code == 0
    served = "served as \\[path 1\\] and \\[path 2\\]"
    assert served in (tmp_path / "paper/README.md").read_text()
    assert pilot("verify", tmp_path / "paper").code == 0


def test_a_draft_that_a_crash_left_is_gone_after_the_next_start(pilot, made, tmp_path):
    (tmp_path / ".paper.draft/files").mkdir(parents=True)
    (tmp_path / ".paper.draft/files/stale.txt").write_text("")
    assert pilot("publish", made[0] / "run", "--output", tmp_path / "paper").code == 0
    assert [path.name for path in tmp_path.iterdir()] == ["paper"]
    assert not (tmp_path / "paper/stale.txt").exists()
