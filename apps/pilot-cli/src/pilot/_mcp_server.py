"""The bridge's two tools as an MCP server. Importing this loads the optional SDK."""

import asyncio
import json
from importlib.metadata import version
from typing import Any

from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from engine_bridge import BridgeError, Calculator, Guide

_DEFINITIONS = (Calculator.tool_definition, Guide.search_tool_definition)


async def serve(calculator: Calculator, *, hints: bool) -> None:
    """Serves until standard input ends."""
    server = build_server(calculator, hints=hints)
    try:
        async with stdio_server() as (incoming, outgoing):
            calculator.warm()
            await server.run(incoming, outgoing, server.create_initialization_options())
    finally:
        # Python waits for threads before it exits, and these may be waiting for the engine.
        calculator.close()


def build_server(calculator: Calculator, *, hints: bool) -> Server[Any]:
    guide = Guide(calculator)

    async def run(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        if name == Guide.search_tool_definition["name"]:
            return await asyncio.to_thread(guide.find_variables, arguments)
        if name != Calculator.tool_definition["name"]:
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool: {name}")
        return await (guide if hints else calculator).acall(arguments)

    async def list_tools(_context: object, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_tool(definition) for definition in _DEFINITIONS])

    async def call_tool(
        _context: object, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            result = await run(params.name, params.arguments or {})
        except BridgeError as error:
            result = {"error": "engine", "message": str(error)}
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=json.dumps(result))],
            structured_content=result,
            is_error="error" in result,
        )

    return Server(
        "policybench-pilot",
        version=version("policybench-pilot"),
        instructions=(
            f"A calculator of US taxes and benefits: policyengine-us {calculator.engine_version}. "
            f"A call that names no period is for {calculator.year}."
        ),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _tool(definition: dict[str, Any]) -> types.Tool:
    return types.Tool(
        name=definition["name"],
        description=definition["description"],
        input_schema=definition["parameters"],
        annotations=types.ToolAnnotations(read_only_hint=True, open_world_hint=False),
    )
