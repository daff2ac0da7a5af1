"""Cards, tasks and scripted replies for the tests that hold conversations with the stand-in."""

import asyncio
import json

import pytest
from attrs import evolve, frozen

from contracts import (
    Limits,
    ModelCard,
    Prices,
    Question,
    RunResult,
    Task,
    Tool,
    list_prices,
    load_card,
    run_tasks,
)
from contracts.simulation import Call, Reply, StandIn

RESPONSES = load_card("gpt-6-sol")
STATELESS = evolve(RESPONSES, store=False)
CHAT = ModelCard(
    name="compatible",
    api="chat",
    output_ceiling=64_000,
    prices=Prices(input=1, output=5, cache_read=0.1, cache_write=1.25),
)
MESSAGES = load_card("claude-opus-5.5")
GEMINI = load_card("gemini-4-argon")
CARDS = {
    "responses": RESPONSES,
    "stateless": STATELESS,
    "chat": CHAT,
    "messages": MESSAGES,
    "gemini": GEMINI,
}
NO_WAITING = Limits(backoff_seconds=0)
ANSWERS = {"total": 3, "is_odd": 1}
SCHEMA = {"type": "object", "properties": {"a": {"type": "number"}, "b": {"type": "number"}}}


def on(*names):
    return pytest.mark.parametrize("card", [CARDS[name] for name in names], ids=names)


on_every_path = on(*CARDS)
on_every_api = on("responses", "chat", "messages", "gemini")
on_forced_tool_paths = on("responses", "stateless", "chat", "gemini")


class Adder:
    """A tool that remembers what it was asked."""

    def __init__(self):
        self.asked = []
        self.tool = Tool("add", "Add two numbers.", SCHEMA, self.run)

    async def run(self, arguments):
        self.asked.append(arguments)
        try:
            return {"sum": sum(json.loads(arguments).values())}
        except ValueError:
            return {"error": "validation"}


def make_task(name="one", *, tool=None, **changes):
    questions = [Question("total"), Question("is_odd", binary=True)]
    task = Task(name, f"Task {name}: add 1 and 2.", questions, [tool or Adder().tool], "Use add.")
    return evolve(task, **changes)


def add(times=1, **options):
    return Reply(calls=[Call("add", {"a": 1, "b": 2 + n}) for n in range(times)], **options)


def outputs(values):
    entries = {key: {"value": v, "explanation": f"So value = {v}"} for key, v in values.items()}
    return json.dumps({"outputs": entries})


def saying(card, text, **options):
    """The text where the card's contract looks for the answer."""
    if card.contract == "json":
        return Reply(text, **options)
    return Reply(calls=[Call("submit_outputs", text)], **options)


def answer(card, values=ANSWERS, **options):
    return saying(card, outputs(values), **options)


def add_then_answer(card, turns=1, **options):
    """A script that any number of conversations can play at once."""
    return lambda request: add(**options) if request.turn < turns else answer(card, **options)


def start(server, card, tasks=None, **options):
    options = {"budget_usd": 50, "limits": NO_WAITING, **options}
    return asyncio.run(run_tasks(server.card(card), tasks or [make_task()], **options))


def billed(server, card):
    prices = list_prices(card)
    return sum(bill.cost_usd(prices) for bill in server.bills)


@frozen
class Played:
    server: StandIn
    result: RunResult

    @property
    def requests(self):
        return self.server.requests

    @property
    def status(self):
        return self.result.transcripts[0].status

    @property
    def record(self):
        return self.result.transcripts[0].to_record()


def play(card, script, tasks=None, **options):
    """Run against a stand-in that must find nothing to reject."""
    with StandIn(script) as server:
        result = start(server, card, tasks, **options)
    assert server.rejections == []
    return Played(server, result)
