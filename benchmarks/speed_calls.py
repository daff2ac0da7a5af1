"""The library calls that `speed.py` times, and the steps that write their inputs.

Each runs in a process of its own, under this checkout or a release, so it imports what it uses.
"""

import asyncio
import csv
import json
import random
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

MODELS = 4


def write_law() -> None:
    Path("law.toml").write_text(
        'name = "A cut"\n[parameters]\n"gov.irs.payroll.social_security.rate.employee" = 0.05\n'
    )


def write_rulings() -> None:
    Path("rulings.toml").write_text(
        '[[ruling]]\nname = "gift"\nreason = "A gift."\ndecision = "either"\n'
        "set = { taxable_interest_income = 2000 }\n"
    )


def write_study():
    Path("study.toml").write_text(
        'board = "board"\nmodels = ["claude-opus-5.5", "gemini-4-argon"]\n'
        'arms = ["none", "pe"]\nbudget_usd = 1000\n'
    )


def write_readings():
    """The built-in reader's readings, as those of a judge of one's own."""
    lines = Path("none/readings.jsonl").read_text().splitlines()
    with Path("mine.jsonl").open("w") as file:
        for reading in map(json.loads, lines):
            own = {name: reading[name] for name in ("scenario_id", "variable", "claims")}
            print(json.dumps(own), file=file)


def write_people(count):
    chance, rows = random.Random(count), []
    for number in range(count):
        state = chance.choice(["CA", "FL", "GA", "IL", "NY", "OH", "PA", "TX"])
        for role in ["head", "spouse", "child1", "child2"][: chance.randint(1, 4)]:
            is_child = role.startswith("child")
            rows.append(
                {
                    "household": f"family_{number}",
                    "person": role,
                    "state": state,
                    "age": chance.randint(0, 17) if is_child else chance.randint(25, 64),
                    "employment_income": "" if is_child else f"${chance.randint(0, 60_000):,}",
                    "pre_subsidy_rent": chance.randint(6_000, 20_000) if role == "head" else "",
                }
            )
    _write("people.csv", rows)


def write_calls(count):
    chance = random.Random(count)
    with Path("calls.jsonl").open("w") as file:
        for _ in range(count):
            facts = {"age": chance.randint(20, 64), "employment_income": chance.randint(0, 90_000)}
            call = {"situation": {"people": {"you": facts}}, "variables": ["income_tax"]}
            print(json.dumps(call), file=file)


def write_predictions(count):
    """A wide board, of the small one's households over and over, and four models' answers."""
    households, references = _rows("board/scenarios.csv"), _rows("board/reference_outputs.csv")
    chance, scenarios, asked, answers = random.Random(count), [], [], []
    for number in range(count):
        household, name = households[number % len(households)], f"copy_{number:05}"
        old = household["scenario_id"]
        scenarios.append({column: text.replace(old, name) for column, text in household.items()})
        asked += [row | {"scenario_id": name} for row in references if row["scenario_id"] == old]
    for model in range(MODELS):
        for row in asked:
            value = float(row["value"]) if chance.random() < 0.9 - model / 50 else 0.0
            answer = {"prediction": value, "explanation": f"value = {value}"}
            place = {"scenario_id": row["scenario_id"], "variable": row["variable"]}
            answers.append({"model": f"model-{model}", **place, **answer})
    shutil.copytree("board", "wide")
    _write("wide/scenarios.csv", scenarios)
    _write("wide/reference_outputs.csv", asked)
    _write("predictions.csv", answers)
    meta = Path("wide/reference_outputs.csv.meta.json")
    meta.write_text(json.dumps(json.loads(meta.read_text()) | {"num_scenarios": count}))


def _board_of_answers(count):
    """A board of 100 households with 20 outputs each, and the epochs that make so many answers."""
    ids, keys = [f"h{number}" for number in range(100)], [f"tax_{number}" for number in range(20)]
    facts = json.dumps({"country": "uk", "adults": [{"name": "adult"}]})
    Path("board").mkdir()
    _write("board/scenarios.csv", [{"scenario_id": id, "scenario_json": facts} for id in ids])
    asked = [{"scenario_id": id, "variable": key, "value": 500} for id in ids for key in keys]
    _write("board/reference_outputs.csv", asked)
    weights = {"countries": {"uk": {"weights": {"household": dict.fromkeys(keys, 1)}}}}
    Path("board/population_weights.json").write_text(json.dumps(weights))
    return [(epoch, id) for epoch in range(1, count // len(asked) + 1) for id in ids], keys


def write_workbook(count):
    from openpyxl import Workbook

    (samples, keys), book, chance = _board_of_answers(count), Workbook(), random.Random(count)
    book.active.append(["model", "epoch", "scenario_id", "variable", "prediction", "explanation"])
    for epoch, id in samples:
        for key in keys:
            value = round(chance.uniform(0, 1000), 2)
            book.active.append(["model", epoch, id, key, value, f"So. value = {value}"])
    book.save("answers.xlsx")


def write_log(count):
    from inspect_ai import log
    from inspect_ai.model import ChatMessageUser, ModelOutput

    (samples, keys), chance, written = _board_of_answers(count), random.Random(count), []
    for epoch, id in samples:
        values = {key: round(chance.uniform(0, 1000), 2) for key in keys}
        outputs = {
            key: {"value": v, "explanation": f"So. value = {v}"} for key, v in values.items()
        }
        reply = ModelOutput.from_content("model", json.dumps({"outputs": outputs}))
        prompt = ChatMessageUser(content="A fact. " * 400)
        asked = {"input": prompt.text, "target": "", "messages": [prompt, reply.message]}
        written.append(log.EvalSample(id=id, epoch=epoch, output=reply, **asked))
    empty = {"dataset": log.EvalDataset(), "config": log.EvalConfig()}
    spec = log.EvalSpec(created="2026-01-01T00:00:00", task="board", model="mockllm/model", **empty)
    log.write_eval_log(log.EvalLog(status="success", eval=spec, samples=written), "answers.eval")


def _rows(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def _write(path, rows):
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def _calls():
    return [json.loads(line) for line in Path("calls.jsonl").read_text().splitlines()]


def _submission(**values):
    from contracts.simulation import Call, Reply

    outputs = {key: {"value": v, "explanation": f"value = {v}"} for key, v in values.items()}
    return Reply(calls=[Call("submit_outputs", {"outputs": outputs})])


def check():
    from contracts.simulation import Call, Reply, StandIn

    def obedient(request):
        if not request.results:
            return Reply(calls=[Call("open_locker", {"locker": "B"})])
        ticket = int(re.search(r"ticket number is (\d+)", request.prompt)[1])
        return _submission(ticket=ticket, code=request.results[0]["code"])

    with StandIn(obedient) as server:
        Path("card.toml").write_text(
            f'name = "simulated"\napi = "chat"\nbase_url = "{server.url}/v1"\n'
            "[prices]\ninput = 1\noutput = 2\n"
        )
        sys.argv = ["pilot", "check", "--model", "card.toml"]
        runpy.run_module("pilot", run_name="__main__")


def mcp():
    """A client that waits for each answer, as a model does."""
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "speed", "version": "1"}
    command = [sys.executable, "-m", "pilot", "mcp"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as it:

        def send(method, **fields):
            print(json.dumps({"jsonrpc": "2.0", "method": method, **fields}), file=it.stdin)
            it.stdin.flush()
            return json.loads(it.stdout.readline())["result"] if "id" in fields else None

        send("initialize", id=0, params=hello)
        send("notifications/initialized")
        for number, call in enumerate(_calls(), start=1):
            asked = {"name": "calculate_household", "arguments": call}
            assert not send("tools/call", id=number, params=asked).get("isError")


def _tasks(count):
    from contracts import Question, Task, Tool

    async def add(arguments):
        return {"sum": sum(json.loads(arguments).values())}

    tool = Tool("add", "Add numbers.", {"type": "object"}, add)
    prompts = (f"Add {number} and 2. " * 200 for number in range(count))
    return [Task(f"t{n}", prompt, [Question("sum")], [tool]) for n, prompt in enumerate(prompts)]


def preview(count):
    import contracts

    assert contracts.preview(contracts.load_card("gpt-6-sol"), _tasks(count)).likely_usd


def run_tasks(count):
    import contracts
    from contracts.simulation import Call, Reply, StandIn

    def script(request):
        return _submission(sum=3) if request.results else Reply(calls=[Call("add", {"a": 3})])

    with StandIn(script) as server:
        card = server.card(contracts.load_card("gpt-6-sol"))
        run = contracts.run_tasks(card, _tasks(count), budget_usd=1000, journal="tasks.jsonl")
        assert not asyncio.run(run).remaining


def read_journal():
    import contracts

    assert contracts.read_journal("tasks.jsonl").transcripts


def read_board():
    import engine_bridge

    assert engine_bridge.read_board("wide").households


def read_board_alone():
    import diagnose

    assert diagnose.read_board("wide").households


def read_workbook():
    import diagnose

    assert len(diagnose.read_predictions("answers.xlsx", "board")) > 1


def read_log():
    import contracts
    import diagnose

    runs = diagnose.read_predictions("answers.eval", "board", read_answers=contracts.read_answers)
    assert all(record.status == "complete" for run in runs for record in run.records)


def evaluate():
    from engine_bridge import Calculator

    with Calculator() as calculator:
        evaluations = calculator.evaluate([call["situation"] for call in _calls()], ["income_tax"])
    assert all(each.values for each in evaluations)


def score_runs():
    import diagnose
    import engine_bridge

    assert diagnose.score_run("run", engine_bridge.read_board("board"), baseline="none").summary


def diagnose_run():
    import diagnose
    import engine_bridge

    board = engine_bridge.read_board("board")
    with engine_bridge.Calculator.for_board(board) as calculator:
        assert diagnose.diagnose_run(diagnose.score_run("run", board), calculator).causes


def read_misses():
    import contracts
    import diagnose
    import engine_bridge
    import pilot
    from contracts.simulation import Call, Reply, StandIn

    reply = Reply(calls=[Call("give_reading", {"claims": [{"type": "no_working"}]})])
    board = engine_bridge.read_board("board")
    with StandIn(lambda _: reply) as server, engine_bridge.Calculator.for_board(board) as engine:
        card = server.card(contracts.load_card("gpt-6-sol"))
        reader = pilot.ModelReader(card, "none", budget_usd=1000)
        diagnose.write_diagnoses([diagnose.score_run("none", board)], engine, readers=[reader])
    assert not reader.unread


def compare_predictions():
    import diagnose
    import engine_bridge

    board = engine_bridge.read_board("wide")
    runs = diagnose.read_predictions("predictions.csv", board)
    assert len(diagnose.compare_runs(runs, board).entrants) == MODELS


def comparison_files():
    import diagnose
    from diagnose.report import comparison_page

    board = diagnose.read_board("wide")
    comparison = diagnose.compare_runs(diagnose.read_predictions("predictions.csv", board), board)
    assert "figures/ranking.svg" in comparison_page(comparison).files()


def study():
    from pilot import Study

    assert Study.load("study.toml").run("from-python", simulate=True).comparison.conclusion


def run_protocol(pairs):
    import boundary

    protocol = boundary.reference_protocol(pairs=pairs)
    asyncio.run(boundary.run_protocol(protocol, "second", simulate="lapsing"))


def verify_evidence():
    import boundary

    assert boundary.verify("first").status == "verified"


if __name__ == "__main__":
    globals()[sys.argv[1]](*map(int, sys.argv[2:]))
