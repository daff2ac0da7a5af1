"""The MCP server and its three tools. Its SDK is an extra, imported only to serve."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

from engine_bridge._calculator import Calculator
from engine_bridge._calls.tool import refusal
from engine_bridge._errors import ArgumentsError, BridgeError
from engine_bridge._guide.guide import Guide

_EXPLAIN: dict[str, Any] = {
    "name": "explain_variable",
    "description": (
        "Show how PolicyEngine US comes to one variable's value for a household's year: a tree of "
        "steps with their values, the parameters with their citations, the tests that decide a "
        "zero or a no, and any doubt about a fact left out."
    ),
    "parameters": {
        "type": "object",
        "properties": {
            "situation": Calculator.tool_definition["parameters"]["properties"]["situation"],
            "variable": {"type": "string", "description": "A policyengine-us variable."},
            "person": {"type": "string", "description": "For a person's variable, whose."},
            "period": {"type": "string", "description": "YYYY. Default: the year asked about."},
            "depth": {"type": "integer", "description": "Levels to show. Default: one screen."},
        },
        "required": ["situation", "variable"],
    },
}


def serve_mcp(calculator: Calculator, *, hints: bool = True) -> None:
    """Serves the calculator's tools on standard input and output, until the input ends.

    It needs the package's `mcp` extra, and closes the calculator.
    """
    if find_spec("mcp") is None:
        raise BridgeError(
            "Serving MCP needs its SDK. In a clone, run `uv run --extra mcp pilot mcp`; elsewhere, "
            "install policybench-pilot or policybench-engine-bridge with its `mcp` extra."
        )
    asyncio.run(_serve(calculator, hints=hints))


async def _serve(calculator: Calculator, *, hints: bool) -> None:
    from mcp import MCPError, types
    from mcp.server.lowlevel import Server
    from mcp.server.stdio import stdio_server

    guide = Guide(calculator)
    calls: dict[str, Callable[..., Awaitable[dict[str, Any]]]] = {
        Calculator.tool_definition["name"]: (guide if hints else calculator).acall,
        Guide.search_tool_definition["name"]: _in_a_thread(guide.find_variables),
        _EXPLAIN["name"]: _in_a_thread(partial(_explain, calculator, guide if hints else None)),
    }
    tools = [
        types.Tool(
            name=definition["name"],
            description=definition["description"],
            input_schema=definition["parameters"],
            annotations=types.ToolAnnotations(read_only_hint=True, open_world_hint=False),
        )
        for definition in (Calculator.tool_definition, Guide.search_tool_definition, _EXPLAIN)
    ]

    async def list_tools(_context: object, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools)

    async def call_tool(
        _context: object, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if params.name not in calls:
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool: {params.name}")
        try:
            result = await calls[params.name](_decoded(params.arguments or {}))
        except ArgumentsError as error:
            result = refusal(error)
        except BridgeError as error:
            result = {"error": "engine", "message": str(error)}
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=json.dumps(result))],
            structured_content=result,
            is_error="error" in result,
        )

    server: Server[Any] = Server(
        "policybench-pilot",
        version=version("policybench-engine-bridge"),
        instructions=(
            f"A calculator of US taxes and benefits: policyengine-us {calculator.engine_version}. "
            f"A call that names no period is for {calculator.year}."
        ),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    # Python waits for threads before it exits, and these may be waiting for the engine.
    with calculator:
        async with stdio_server() as (incoming, outgoing):
            calculator.warm()
            await server.run(incoming, outgoing, server.create_initialization_options())


def _in_a_thread(tool: Callable[[Any], dict[str, Any]]) -> Callable[[Any], Awaitable[Any]]:
    return lambda arguments: asyncio.to_thread(tool, arguments)


def _decoded(arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments as meant. Some clients send "" for an unset one, or a list as JSON text."""
    arguments = {name: value for name, value in arguments.items() if value not in ("", None)}
    names = arguments.get("variables")
    if isinstance(names, str) and names.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            return arguments | {"variables": json.loads(names)}
    return arguments


def _explain(
    calculator: Calculator, guide: Guide | None, arguments: dict[str, Any]
) -> dict[str, Any]:
    variable, person, depth = (arguments.get(name) for name in ("variable", "person", "depth"))
    problems = []
    if not isinstance(variable, str):
        problems.append("variable: the name of one variable is required")
    if not isinstance(person, str | None):
        problems.append("person: expected a name")
    if depth is not None and not re.fullmatch("[0-9]{1,3}", str(depth)):
        problems.append("depth: expected a whole number from 0 to 999")
    if "what_if" in arguments:
        problems.append("what_if: not an argument of this tool")
    if problems:
        raise ArgumentsError(problems)
    asked = arguments | {"variables": [variable]}
    call = calculator.normalize(asked)
    if not call.period.isdigit():
        raise ArgumentsError(["period: a derivation is for a whole year, as YYYY"])
    derivation = calculator.why(call.situation, str(variable), person, year=int(call.period))
    result = {"text": derivation.text(None if depth is None else int(depth))}
    return result if guide is None else {**result, "hints": guide.hints(asked)}
