"""`pilot mcp`, as a process of its own under the official SDK's client."""

import asyncio
import json
import os
import subprocess
import sys

import pytest
from mcp import Client, MCPError, StdioServerParameters

COMMAND = [sys.executable, "-m", "pilot", "mcp"]
WORKER = {"ann": {"age": 40, "employment_income": 10000}}
NO_STATE = {"situation": json.dumps({"people": WORKER}), "variables": ["employee_medicare_tax"]}
STUCK_REFORM = """
import time
time.sleep(600)
"""


def session(conversation, *flags, mode="auto"):
    server = StdioServerParameters(
        command=COMMAND[0], args=[*COMMAND[1:], *map(str, flags)], env=dict(os.environ)
    )

    async def run():
        async with asyncio.timeout(400), Client(server, mode=mode) as client:
            return await conversation(client)

    return asyncio.run(run())


@pytest.fixture
def stuck_engine(tmp_path):
    """Flags for an engine that never finishes starting."""
    reform = tmp_path / "stuck.py"
    reform.write_text(STUCK_REFORM)
    return ["--reform", f"{reform}:reform"]


@pytest.mark.engine
def test_the_tools_answer_and_mistakes_are_tool_errors():
    """Results come as text and as structure, with hints; a bad call leaves the server serving."""
    unset = dict.fromkeys(["period", "person", "depth", "what_if"], "")
    medicare = "employee_medicare_tax"

    async def conversation(client):
        with pytest.raises(MCPError, match="Unknown tool: calculate"):
            await client.call_tool("calculate", {})
        return await asyncio.gather(
            client.call_tool("calculate_household", NO_STATE | {"variables": ["wages"]}),
            client.call_tool("calculate_household", NO_STATE | unset),
            client.call_tool("find_variables", {"query": "food stamps", "limit": ""}),
            client.call_tool("find_variables"),
            client.call_tool("explain_variable", NO_STATE | unset | {"variable": medicare}),
            client.call_tool("explain_variable", NO_STATE | {"variable": "snap", "depth": "all"}),
        )

    replies = session(conversation)
    refused, calculated, found, empty, explained, unfit = (
        reply.structured_content for reply in replies
    )
    assert [reply.is_error for reply in replies] == [True, False, False, True, False, True]
    assert all(json.loads(reply.content[0].text) == reply.structured_content for reply in replies)
    assert refused["error"] == empty["error"] == unfit["error"] == "validation"
    assert calculated["results"]["employee_medicare_tax"]["values"] == {"ann": 145.0}
    assert [hint["variable"] for hint in calculated["hints"]] == ["state_code"]
    assert found["variables"][0]["name"] == "snap"
    assert "$145" in explained["text"] and "1.45%" in explained["text"]


@pytest.mark.engine
def test_hints_can_be_left_out_and_a_list_can_come_as_json_text():
    """The result is then that of arm `pe`."""
    call = NO_STATE | {"variables": json.dumps(NO_STATE["variables"])}
    reply = session(lambda client: client.call_tool("calculate_household", call), "--no-hints")
    assert list(reply.structured_content) == ["results"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.slow
def test_the_handshake_does_not_wait_for_the_engine(stuck_engine, mode):
    """Tools are listed, under both handshakes, even with a calculation already waiting."""

    async def conversation(client):
        waiting = asyncio.create_task(client.call_tool("calculate_household", NO_STATE))
        await asyncio.sleep(0.2)
        listed = await client.list_tools()
        assert waiting.cancel()
        return listed.tools

    tools = session(conversation, *stuck_engine, mode=mode)
    assert {tool.name: tool.input_schema["required"] for tool in tools} == {
        "calculate_household": ["situation", "variables"],
        "find_variables": ["query"],
        "explain_variable": ["situation", "variable"],
    }


@pytest.mark.slow
def test_the_server_ends_with_its_input_while_a_call_waits(stuck_engine):
    """A client that has gone leaves nothing running, and standard output holds only messages."""
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    search = {"name": "find_variables", "arguments": {"query": "snap"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": search},
        {"id": 3, "method": "ping"},
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, *stuck_engine], text=True, **pipes) as server:
        try:
            for message in messages:
                print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            assert [json.loads(server.stdout.readline())["id"] for _ in range(2)] == [1, 3]
            server.stdin.close()
            assert server.wait(timeout=60) == 0
        finally:
            server.kill()


def test_without_the_sdk_the_message_says_how_to_get_it(pilot, monkeypatch):
    """The SDK is an optional extra."""
    monkeypatch.setitem(sys.modules, "mcp", None)
    code, out, err = pilot("mcp")
    assert (code, out) == (2, "")
    assert "--extra mcp" in err


def test_a_missing_board_is_refused_before_serving(pilot, tmp_path):
    """The client's log gets one line that names the folder."""
    code, out, err = pilot("mcp", "--board", tmp_path / "nowhere")
    assert (code, out) == (2, "")
    assert "nowhere" in err
