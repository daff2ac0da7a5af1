"""Requests to the stand-in written by hand, so that they can be wrong in ways no adapter is."""

import json
from http.client import HTTPConnection

from contracts.simulation import Call, Reply

APIS = ("responses", "chat", "messages", "gemini")
MODELS = {
    "responses": "gpt-6-sol",
    "chat": "compatible",
    "messages": "claude-opus-5-5",
    "gemini": "gemini-4-argon",
}
TWO_CALLS = Reply(calls=[Call("add", {"n": 1}), Call("add", {"n": 2})])


def connect(server):
    return HTTPConnection(server.url.removeprefix("http://"), timeout=30)


def start(connection, api, body, key="secret"):
    body = dict(body)
    path = {"chat": "/v1/chat/completions"}.get(api, f"/v1/{api}")
    if api == "gemini":
        path = f"/v1beta/models/{body.pop('model')}:generateContent"
    connection.request("POST", path, json.dumps(body), {"x-api-key": key})


def post_raw(server, api, body, key="secret"):
    connection = connect(server)
    try:
        start(connection, api, body, key)
        response = connection.getresponse()
        return response.status, response.headers, response.read()
    finally:
        connection.close()


def post(server, api, body, key="secret"):
    status, _, content = post_raw(server, api, body, key)
    return status, json.loads(content)


def opening(api, prompt="Add.", limit=2000, model=None):
    """A valid first request with one tool."""
    schema = {"type": "object", "properties": {"n": {"type": "number"}, "unit": {"type": "string"}}}
    function = {"name": "add", "parameters": schema}
    user = {"role": "user", "content": prompt}
    return {"model": model or MODELS[api]} | {
        "responses": {
            "input": [user],
            "tools": [{"type": "function", **function, "strict": False}],
            "max_output_tokens": limit,
        },
        "chat": {
            "messages": [user],
            "tools": [{"type": "function", "function": function}],
            "max_completion_tokens": limit,
        },
        "messages": {
            "messages": [{"role": "user", "content": [{"type": "text", "text": prompt}]}],
            "tools": [{"name": "add", "input_schema": schema}],
            "max_tokens": limit,
            "cache_control": {"type": "ephemeral"},
        },
        "gemini": {
            "contents": [{"role": "user", "parts": [{"text": prompt}]}],
            "tools": [{"functionDeclarations": [function]}],
            "generationConfig": {"maxOutputTokens": limit},
        },
    }[api]


def following(api, body, reply):
    """The valid next request, which replays the reply and answers each of its calls."""
    if api == "responses":
        results = [
            {"type": "function_call_output", "call_id": item["call_id"], "output": "3"}
            for item in reply["output"]
            if "call_id" in item
        ]
        return body | {"input": body["input"] + reply["output"] + results}
    if api == "chat":
        said = reply["choices"][0]["message"]
        results = [
            {"role": "tool", "tool_call_id": call["id"], "content": "3"}
            for call in said["tool_calls"]
        ]
        return body | {"messages": [*body["messages"], said, *results]}
    if api == "messages":
        results = [
            {"type": "tool_result", "tool_use_id": block["id"], "content": "3"}
            for block in reply["content"]
            if "id" in block
        ]
        turns = [
            {"role": "assistant", "content": reply["content"]},
            {"role": "user", "content": results},
        ]
        return body | {"messages": body["messages"] + turns}
    said = reply["candidates"][0]["content"]
    results = [
        {"functionResponse": {"id": p["functionCall"]["id"], "name": "add", "response": {"n": 3}}}
        for p in said["parts"]
    ]
    return body | {"contents": [*body["contents"], said, {"role": "user", "parts": results}]}
