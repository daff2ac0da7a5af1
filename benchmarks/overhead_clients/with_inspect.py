"""The conversations through Inspect AI, with its default log, no display and no scorer."""

import json
import os
import sys

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import Tool, tool


@tool
def add() -> Tool:
    async def execute(a: int, b: int) -> str:
        """Add two numbers.

        Args:
            a: One number.
            b: The other.
        """
        return json.dumps({"sum": a + b})

    return execute


conversations, at_once = map(int, sys.argv[1:])
samples = [Sample(f"Add 1 twice to {n}") for n in range(conversations)]
(log,) = inspect_ai.eval(
    inspect_ai.Task(dataset=samples, solver=[use_tools(add()), generate()]),
    model="openai/gpt-4o",
    model_base_url=os.environ["OPENAI_BASE_URL"],
    model_args={"responses_api": False},
    max_connections=at_once,
    max_samples=at_once,
    display="none",
)
assert log.status == "success", log.error
