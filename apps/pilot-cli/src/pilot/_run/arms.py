"""The arms of the pilot: which tools a model gets, and what it is told about them."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any, Literal

from contracts import Limits, Question, RunStopped, Task, Tool
from engine_bridge import Board, Calculator, EngineError, Guide, Household

Arm = Literal["pe", "none", "pe-hints"]
LIMITS = Limits()

_LABEL_ENDINGS: dict[Arm, str] = {"pe": "+pe-tool", "none": "", "pe-hints": "+pe-hints"}
_Serve = Callable[[str], Awaitable[Mapping[str, Any]]]


def label(model: str, arm: Arm) -> str:
    return model + _LABEL_ENDINGS[arm]


def build_tasks(
    board: Board, households: Iterable[Household], contract: str, arm: Arm, calculator: Calculator
) -> list[Task]:
    tools, notice = _tools(arm, calculator), _notice(arm, calculator.engine_version)
    return [
        Task(
            id=household.id,
            prompt=board.prompt(household, contract).text,
            questions=[Question(output.key, output.binary) for output in household.outputs],
            tools=tools,
            notice=notice,
        )
        for household in households
    ]


def _tools(arm: Arm, calculator: Calculator) -> tuple[Tool, ...]:
    if arm == "none":
        return ()
    if arm == "pe":
        return (_tool(calculator.tool_definition, calculator.acall),)
    guide = Guide(calculator)

    async def calculate(arguments: str) -> Mapping[str, Any]:
        return await asyncio.to_thread(guide.annotate, arguments, await calculator.acall(arguments))

    async def search(arguments: str) -> Mapping[str, Any]:
        return await asyncio.to_thread(guide.find_variables, arguments)

    return _tool(calculator.tool_definition, calculate), _tool(guide.search_tool_definition, search)


def _tool(definition: Mapping[str, Any], serve: _Serve) -> Tool:
    async def run(arguments: str) -> Mapping[str, Any]:
        try:
            return await serve(arguments)
        except EngineError as error:
            # Every further household would be paid for and then fail in the same way.
            raise RunStopped(str(error)) from error

    return Tool(run=run, **definition)


def _notice(arm: Arm, engine_version: str) -> str:
    # A run can only go on under the words that it began with, so changing them strands runs.
    if arm == "none":
        return ""
    notice = (
        "You have a tool, calculate_household, which runs PolicyEngine US "
        f"(policyengine-us {engine_version}) on a household that you describe. You may use it in "
        f"up to {LIMITS.calculation_turns} turns, with up to {LIMITS.calculations_per_turn} calls "
        "a turn, before you give your answer."
    )
    if arm == "pe-hints":
        notice += (
            " Its results may carry hints about inputs that probably do not do what you intend. "
            "A second tool, find_variables, searches the engine's variables, and its calls count "
            "toward the same limits."
        )
    return notice
