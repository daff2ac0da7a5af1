"""The conversations as a bare loop on the OpenAI SDK, with no budget, log or checks."""

import asyncio
import json
import sys
from collections.abc import Iterator

import openai

NUMBER = {"type": "integer"}
SCHEMA = {"type": "object", "properties": {"a": NUMBER, "b": NUMBER}, "required": ["a", "b"]}
ADD = {"name": "add", "description": "Add two numbers.", "parameters": SCHEMA}


async def converse(client: openai.AsyncOpenAI, number: int) -> None:
    messages = [{"role": "user", "content": f"Add 1 twice to {number}"}]
    while True:
        reply = await client.chat.completions.create(
            model="gpt-4o", messages=messages, tools=[{"type": "function", "function": ADD}]
        )
        message = reply.choices[0].message
        if not message.tool_calls:
            return
        messages.append(message.to_dict())
        for call in message.tool_calls:
            result = json.dumps({"sum": sum(json.loads(call.function.arguments).values())})
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


async def work(client: openai.AsyncOpenAI, numbers: Iterator[int]) -> None:
    for number in numbers:
        await converse(client, number)


async def main(conversations: int, at_once: int) -> None:
    numbers = iter(range(conversations))
    async with openai.AsyncOpenAI() as client:
        await asyncio.gather(*(work(client, numbers) for _ in range(at_once)))


asyncio.run(main(*map(int, sys.argv[1:])))
