"""The conversations through contracts: under a budget, with a journal, and a record of each."""

import asyncio
import json
import sys
from pathlib import Path

from contracts import ModelCard, Question, Task, Tool, Transcript, run_tasks

NUMBER = {"type": "integer"}
SCHEMA = {"type": "object", "properties": {"a": NUMBER, "b": NUMBER}, "required": ["a", "b"]}


async def add(arguments: str) -> dict[str, int]:
    return {"sum": sum(json.loads(arguments).values())}


def save(transcript: Transcript) -> None:
    Path(f"{transcript.task_id}.json").write_text(json.dumps(transcript.to_record()))


conversations, at_once = map(int, sys.argv[1:])
card = ModelCard(name="gpt-4o", api="chat", contract="json")
tools = [Tool("add", "Add two numbers.", SCHEMA, add)]
tasks = [
    Task(str(n), f"Add 1 twice to {n}", [Question("total")], tools) for n in range(conversations)
]
result = asyncio.run(
    run_tasks(card, tasks, budget_usd=1000, journal="journal", workers=at_once, on_transcript=save)
)
assert [each.predictions["total"] - 2 for each in result.transcripts] == [*range(conversations)]
