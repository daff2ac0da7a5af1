"""`pilot study run` through the real SDKs to the stand-in, on arms that need no engine."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
from collections import Counter

import pytest
from attrs import evolve
from made_runs import IDS, ToyCalculator, make_board, read_csv

from contracts import list_prices, load_card
from contracts.simulation import Fault, Reply, StandIn
from pilot import Results

MODELS = ["gpt-6-sol", "claude-opus-5.5"]
CAREFUL = '[arm.careful]\nbase = "none"\ninstructions = "Take care."\n'


@pytest.fixture
def study(tmp_path):
    """Writes the study file, with changes, and gives the command's arguments."""
    make_board(tmp_path / "board")

    def arguments(*flags, tables=CAREFUL, **changes):
        keys = {"board": "board", "models": MODELS, "arms": ["none", "careful"], "budget_usd": 20}
        lines = [f"{k} = {json.dumps(v)}" for k, v in (keys | changes).items() if v is not None]
        (tmp_path / "study.toml").write_text("\n".join([*lines, tables]))
        return [
            "study",
            "run",
            str(tmp_path / "study.toml"),
            "--out-dir",
            str(tmp_path / "out"),
            *flags,
        ]

    return arguments


@pytest.fixture
def server(right_answer):
    with StandIn(right_answer) as server:
        yield server
    assert server.rejections == []


def bill(server):
    return sum(each.cost_usd(list_prices(load_card(each.request.model))) for each in server.bills)


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_each_cell_is_an_ordinary_run(pilot, study, server, tmp_path):
    """Its manifest holds the arm's definition, and the spend over all of them is the bill."""
    result = pilot(*study("--json", repeats=2), env=server.env)
    summary = json.loads(result.out)
    assert (result.code, len(summary["cells"]), len(server.requests)) == (0, 8, 32)
    assert summary["spent_usd"] == pytest.approx(bill(server))
    assert sum(request.prompt.endswith("\n\nTake care.") for request in server.requests) == 16
    cell = tmp_path / "out/cells/gpt-6-sol/careful/2"
    manifest = json.loads(next(cell.glob("manifest-*")).read_text())
    assert manifest["label"] == "gpt-6-sol+careful"
    assert manifest["arm_definition"]["instructions"] == "Take care."
    assert json.loads(pilot("score", cell, "--json").out)["summary"][-1]["weighted_exact"] == 1


def test_a_study_grows_and_buys_only_what_is_new(pilot, study, server):
    """By a household, a model, an arm and a repeat. What it drops still counts as spent."""
    grown, bought = {"limit": 3, "models": MODELS[:1], "arms": ["none"]}, []
    changes = [{}, {}, {"limit": 4}, {"models": MODELS}, {"arms": ["none", "careful"]}]
    for change in [*changes, {"repeats": 2}, {"models": MODELS[1:]}]:
        grown |= change
        result = pilot(*study("--json", **grown), env=server.env)
        bought.append(len(server.requests))
    assert bought == [3, 3, 4, 8, 16, 32, 32]
    assert json.loads(result.out)["spent_usd"] == pytest.approx(bill(server))


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"tables": CAREFUL.replace("Take care", "Hurry")}, "with other instructions"),
        ({"models": ["card.toml"]}, "another system"),
        ({"board": "other"}, "another board"),
    ],
)
def test_a_change_to_a_paid_cell_is_refused(pilot, study, server, tmp_path, change, named):
    """The field is named, and not a byte changes."""
    make_board(tmp_path / "other", ids=IDS[:3])
    card = 'name = "gpt-6-sol"\napi = "responses"\noutput_ceiling = 128000\nsystem = "Hurry."'
    (tmp_path / "card.toml").write_text(card)
    pilot(*study(limit=1), env=server.env)
    before = files(tmp_path / "out")
    result = pilot(*study(repeats=2, **change), env=server.env)
    assert (result.code, named in result.err) == (2, True)
    assert (len(server.requests), files(tmp_path / "out")) == (4, before)


def test_a_deleted_cell_is_not_bought_again(pilot, study, server, tmp_path):
    """Its cost would drop out of the cap."""
    pilot(*study(limit=1), env=server.env)
    shutil.rmtree(tmp_path / "out/cells/gpt-6-sol/none")
    result = pilot(*study(limit=1), env=server.env)
    assert (result.code, len(server.requests)) == (2, 4)
    assert "journal.jsonl is missing" in result.err


def test_a_cell_is_not_run_alone_under_the_whole_studys_cap(pilot, study, server, tmp_path):
    """The other cells' spend would be left out."""
    pilot(*study(limit=1), env=server.env)
    result = pilot(
        *("run", "--board", tmp_path / "board", "--model", "gpt-6-sol", "--arm", "none"),
        *("--out-dir", tmp_path / "out/cells/gpt-6-sol/none/1"),
        env=server.env,
    )
    assert (result.code, "pilot study run" in result.err) == (2, True)


def test_every_problem_is_listed_at_once_with_its_key(pilot, study, tmp_path):
    """Nothing is written."""
    (tmp_path / "free.toml").write_text(
        'name = "free"\napi = "chat"\nbase_url = "http://127.0.0.1:9"'
    )
    tables = """
        [arm.short]
        base = "pee"
        turns = 0
        tools = ["calculate"]
        prompts = "absent.jsonl"
        repeats = 3
        [arm.pe]
        [provider.antropic]
        workers = "8"
    """
    result = pilot(
        *study(
            models=["gpt-7", "claude-opus-5.5", "free.toml", "Claude-Opus-5.5"],
            arms=["none", "shrot", "short"],
            control="pe",
            repeats=1.5,
            scenarios=["h1", "h9"],
            budget=5,
            tables=tables,
        )
    )
    keys = [line.split(": ")[0].strip() for line in result.err.splitlines()[1:]]
    assert sorted(keys) == sorted(
        [
            *("scenarios", "control", "repeats", "budget", "arms[1]", "arm.pe"),
            *(f"models[{position}]" for position in range(4)),
            *(f"arm.short.{key}" for key in ("base", "turns", "tools", "prompts", "repeats")),
            *("provider.antropic", "provider.antropic.workers"),
        ]
    )
    for advice in ("did you mean short?", "did you mean budget_usd", "ANTHROPIC_API_KEY"):
        assert advice in result.err
    assert (result.code, (tmp_path / "out").exists()) == (2, False)


def test_a_file_as_people_type_it_reads_the_same(pilot, study, tmp_path):
    """With a byte order mark, Windows line ends, capitals and hyphens."""
    arguments = study("--dry-run", "--json")
    clean, path = pilot(*arguments), tmp_path / "study.toml"
    typed = path.read_text().replace("budget_usd", "Budget-USD").replace('"none"', '" None"')
    path.write_bytes(typed.replace("[arm.", "[Arm.").replace("\n", "\r\n").encode("utf-8-sig"))
    assert (clean.code, pilot(*arguments).out) == (0, clean.out)


def test_a_dry_run_prices_what_is_left(pilot, study, server, tmp_path):
    """It needs no key, names those that a real run would, and writes nothing."""
    result = pilot(*study("--dry-run", "--json"))
    whole = json.loads(result.out)
    assert ("OPENAI_API_KEY" in result.err, (tmp_path / "out").exists()) == (True, False)
    assert all(0 < cell["likely_usd"] < cell["worst_usd"] for cell in whole["cells"])
    pilot(*study(limit=2), env=server.env)
    half = json.loads(pilot(*study("--dry-run", "--json")).out)
    assert half["likely_usd"] == pytest.approx(whole["likely_usd"] / 2, rel=0.01)
    assert half["spent_usd"] == pytest.approx(bill(server))
    assert "smallest effect" in pilot(*study("--dry-run")).out


def test_a_provider_that_stops_holds_up_only_its_own_cells(pilot, study, right_answer):
    """The reason is given once, with the cells."""

    def script(request):
        return Fault("bad_key") if request.api == "messages" else right_answer(request)

    with StandIn(script) as server:
        result = pilot(*study("--json"), env=server.env)
    assert [cell["remaining"] for cell in json.loads(result.out)["cells"]] == [0, 0, 4, 4]
    assert result.code == 3
    assert "claude-opus-5.5, claude-opus-5.5+careful stopped. The provider refused" in result.err


def test_an_arm_can_reword_the_prompts(pilot, study, server, tmp_path):
    """A file of its own serves `pilot run` and a study alike, in a rehearsal too."""
    prompts = [{"scenario_id": id, "tool": f"Tell\n\n{id}", "json": f"Write {id}"} for id in IDS]
    (tmp_path / "reworded.jsonl").write_text("\n".join(map(json.dumps, prompts[:3])))
    arm = 'base = "none"\nprompts = "reworded.jsonl"\ninstructions = "One.\\n\\nTwo."'
    (tmp_path / "plain.toml").write_text(arm)
    run = ["run", "--board", tmp_path / "board", "--model", "gpt-6-sol", "--workers", 1]
    run += ["--arm", tmp_path / "plain.toml", "--out-dir", tmp_path / "run"]
    assert "have none for h4" in pilot(*run, env=server.env).err
    assert "gpt-6-sol+plain: 3 of 3" in pilot(*run, "--limit", 3, env=server.env).out
    assert [r.prompt for r in server.requests] == [
        f"Tell\n\n{id}\n\nOne.\n\nTwo." for id in IDS[:3]
    ]
    rehearsal = pilot(*study("--simulate", arms=["plain.toml"], limit=3))
    assert (rehearsal.code, "(simulated): 6 of 6" in rehearsal.out) == (0, True)
    real = pilot(*study(arms=["plain.toml"], limit=3), env=server.env)
    assert (real.code, "holds a simulated study" in real.err) == (2, True)


def test_the_web_arm_lists_its_searches_and_pays_for_them(pilot, study, right_answer, tmp_path):
    """Gemini needs the flag, which is no part of what the model is asked."""

    def script(request):
        return evolve(right_answer(request), searches={"policybench snap": ["https://a.test/x"]})

    keys = {"models": [*MODELS, "gemini-4-argon"], "arms": ["web"], "limit": 1, "budget_usd": 200}
    with StandIn(script) as server:
        refused = pilot(*study(**keys), env=server.env)
        assert (refused.code, server.requests) == (2, [])
        assert "models[2]" in refused.err and "--allow-unbounded-search" in refused.err
        result = pilot(*study("--allow-unbounded-search", "--json", **keys), env=server.env)
        uncapped = keys | {"budget_usd": None, "no_budget": True}
        assert pilot(*study(**uncapped), env=server.env).code == 0
    assert (result.code, server.rejections, len(server.requests)) == (0, [], 3)
    assert json.loads(result.out)["spent_usd"] == pytest.approx(bill(server))
    blocked = {r.api: set(r.blocked_domains) for r in server.requests if r.web_search}
    published = {"policybench.org", "github.com", "githubusercontent.com"}
    assert blocked == {"responses": published, "messages": published, "gemini": set()}
    for model in keys["models"]:
        query, *_ = read_csv(tmp_path / f"out/cells/{model}/web/1/searches.csv")
        assert (query["query"], query["contaminated"]) == ("policybench snap", "True")
    assert "https://a.test/x" in (tmp_path / "out/cells/gpt-6-sol/web/1/searches.csv").read_text()


def test_another_model_that_answered_is_named(pilot, study, right_answer):
    """At the end of the start, and not only once it is scored."""
    with StandIn(lambda request: evolve(right_answer(request), model="gpt-3")) as server:
        result = pilot(*study(models=MODELS[:1], limit=1), env=server.env)
    assert "gpt-6-sol asked for gpt-6-sol and got gpt-3" in result.err


@pytest.mark.slow
def test_a_study_killed_at_random_moments(pilot, study, right_answer, tmp_path):
    """The bill stays under the cap, the cells stay level, and no reply is bought twice."""
    kills, workers = 12 if os.environ.get("PILOT_FULL_TESTS") == "1" else 3, 2
    make_board(tmp_path / "large", ids=[f"h{number:02}" for number in range(10 * kills)])
    chance, cap, running = random.Random(14), 6.0 * kills, {}

    def script(request):
        if running and len(server.requests) >= running["until"]:
            running["process"].kill()
        reply = right_answer(request) if request.turn else Reply("Let me think.")
        used = {"output_tokens": request.max_tokens // 2, "reasoning_tokens": 8_000}
        return evolve(reply, **used, delay=chance.random() / 100)

    def journals():
        paths = sorted((tmp_path / "out").glob("cells/*/*/*/journal.jsonl"))
        return [path.read_text() for path in paths]

    rates = "".join(f"[provider.{name}]\nworkers = {workers}\n" for name in ("google", "anthropic"))
    models = ["gemini-4-argon", "claude-opus-5.5"]
    arguments = study(board="large", models=models, budget_usd=cap, tables=CAREFUL + rates)
    with StandIn(script) as server:
        for _ in range(kills):
            command = [sys.executable, "-m", "pilot", *arguments]
            process = subprocess.Popen(command, env=os.environ | server.env)
            running.update(process=process, until=len(server.requests) + chance.randint(2, 20))
            assert process.wait(300) == -signal.SIGKILL
            begun = [journal.count('"begun"') for journal in journals()]
            assert max(begun) - min(begun) <= 3
        running.clear()
        result = pilot(*arguments, "--json", env=server.env)

    summary = json.loads(result.out)
    assert (result.code, summary["needed_budget_usd"] > cap) == (3, True)
    assert cap / 2 < bill(server) <= summary["spent_usd"] <= cap
    lines = [
        (cell, json.loads(line))
        for cell, text in enumerate(journals())
        for line in text.splitlines()
    ]
    replies = Counter(
        (cell, line["task"]) for cell, line in lines if line.get("event") == "replied"
    )
    assert max(replies.values()) == 2
    assert 0 < len(server.bills) - replies.total() <= kills * workers * len(models)


def test_a_cell_deleted_after_a_crash_still_counts(pilot, study, server, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("contracts._directory.cell_start.CellStart.end", lambda *_, **__: 1 / 0)
        pilot(*study(), env=server.env)
    shutil.rmtree(tmp_path / "out/cells" / MODELS[1])
    result = pilot(*study("--json", models=MODELS[:1]), env=server.env)
    assert json.loads(result.out)["spent_usd"] == pytest.approx(bill(server), rel=0.01)


@pytest.mark.usefixtures("no_drawing")
def test_a_study_is_reported_by_policybenchs_rule(pilot, study, server, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "pilot._results.diagnosing.open_calculator", lambda *_, **__: ToyCalculator()
    )
    pilot(*study(models=MODELS[:1], limit=1), env=server.env)
    result = pilot("study", "report", tmp_path / "out", "--absent-as-miss", "--json")
    assert [each["score"] for each in json.loads(result.out)["entrants"]] == [0.25, 0.25]
    assert Results(tmp_path / "out", absent_as_miss=True).comparison.entrants[0].score == 0.25
    totals = read_csv(tmp_path / "out/cells/gpt-6-sol/none/1/per_program.csv")
    assert {row["coverage"] for row in totals} == {"1 of 4 households"}
