"""The official SDKs, used in the ordinary way, hold conversations with the stand-in."""

import json

import anthropic
import openai
import pytest
from google import genai
from google.genai import types

from contracts.simulation import Call, Fault, Reply, StandIn

SCHEMA = {"type": "object", "properties": {"n": {"type": "number"}}, "required": ["n"]}
SCRIPT = [
    Reply(calls=[Call("double", {"n": 1}), Call("double", {"n": 2})], reasoning_tokens=7),
    Reply("2 and 4"),
]


def openai_client(server):
    return openai.OpenAI(base_url=f"{server.url}/v1", api_key="fake", max_retries=0)


def anthropic_client(server):
    return anthropic.Anthropic(base_url=server.url, api_key="fake", max_retries=0, timeout=30)


def gemini_client(server, version="v1beta"):
    options = types.HttpOptions(base_url=server.url, api_version=version)
    return genai.Client(api_key="fake", vertexai=False, http_options=options)


def doubled(arguments):
    return {"twice": 2 * arguments["n"]}


def assert_same_conversation(server):
    first, second = server.requests
    assert server.rejections == []
    assert (first.turn, first.results) == (0, ())
    assert (second.turn, second.results) == (1, ({"twice": 2}, {"twice": 4}))
    assert (second.system, second.prompt, second.max_tokens) == ("Be brief.", "Double them.", 500)
    assert (second.tools, second.schemas["double"]) == (("double",), SCHEMA)


@pytest.mark.parametrize("chained", [True, False])
def test_responses(chained):
    """A tool conversation reads the same whether it is chained or replayed."""
    with StandIn(SCRIPT) as server, openai_client(server) as client:
        settings = {
            "model": "gpt-6-sol",
            "instructions": "Be brief.",
            "max_output_tokens": 500,
            "store": chained,
            "tools": [
                {"type": "function", "name": "double", "parameters": SCHEMA, "strict": False}
            ],
        }
        opening = [{"role": "user", "content": "Double them."}]
        first = client.responses.create(input=opening, **settings)
        results = [
            {
                "type": "function_call_output",
                "call_id": call.call_id,
                "output": json.dumps(doubled(json.loads(call.arguments))),
            }
            for call in first.output[1:]
        ]
        if chained:
            settings |= {"previous_response_id": first.id, "input": results}
        else:
            settings["input"] = opening + [item.to_dict() for item in first.output] + results
        second = client.responses.create(**settings)
    assert second.output_text == "2 and 4"
    assert first.usage.output_tokens_details.reasoning_tokens == 7
    openai.types.responses.Response.model_validate(first.to_dict())
    assert_same_conversation(server)


def test_chat_completions():
    """Chat Completions carries calls and their results."""
    with StandIn(SCRIPT) as server, openai_client(server) as client:
        tools = [{"type": "function", "function": {"name": "double", "parameters": SCHEMA}}]
        settings = {"model": "any", "tools": tools, "max_completion_tokens": 500}
        messages = [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": "Double them."},
        ]
        first = client.chat.completions.create(messages=messages, **settings)
        messages.append(first.choices[0].message.to_dict())
        for call in first.choices[0].message.tool_calls:
            result = json.dumps(doubled(json.loads(call.function.arguments)))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
        second = client.chat.completions.create(messages=messages, **settings)
    assert first.choices[0].finish_reason == "tool_calls"
    assert second.choices[0].message.content == "2 and 4"
    openai.types.chat.ChatCompletion.model_validate(first.to_dict())
    assert_same_conversation(server)


@pytest.mark.parametrize("streamed", [False, True])
def test_messages(streamed):
    """Whole or streamed, a reply's signed thinking can be replayed, and its usage is the bill."""
    with StandIn(SCRIPT) as server, anthropic_client(server) as client:
        messages = [{"role": "user", "content": "Double them."}]
        settings = {
            "model": "claude-opus-5-5",
            "system": "Be brief.",
            "max_tokens": 500,
            "tools": [{"name": "double", "input_schema": SCHEMA}],
        }

        def send():
            if not streamed:
                return client.messages.create(messages=messages, **settings)
            with client.messages.stream(messages=messages, **settings) as stream:
                return stream.get_final_message()

        first = send()
        results = [
            {"type": "tool_result", "tool_use_id": c.id, "content": json.dumps(doubled(c.input))}
            for c in first.content[1:]
        ]
        messages += [first.to_param(), {"role": "user", "content": results}]
        second = send()
    assert (first.stop_reason, first.content[0].type) == ("tool_use", "thinking")
    assert (second.stop_reason, second.content[1].text) == ("end_turn", "2 and 4")
    assert first.usage.input_tokens == server.bills[0].input_tokens
    assert first.usage.output_tokens == server.bills[0].output_tokens
    assert_same_conversation(server)


@pytest.mark.parametrize("version", ["v1", "v1beta"])
def test_gemini(version):
    """The SDK's mixed key styles and re-encoded signatures are accepted."""
    with StandIn(SCRIPT) as server, gemini_client(server, version) as client:
        declaration = types.FunctionDeclaration(name="double", parameters_json_schema=SCHEMA)
        config = types.GenerateContentConfig(
            system_instruction="Be brief.",
            max_output_tokens=500,
            tools=[types.Tool(function_declarations=[declaration])],
        )
        settings = {"model": "gemini-4-argon", "config": config}
        contents = [types.UserContent("Double them.")]
        first = client.models.generate_content(contents=contents, **settings)
        results = [
            {
                "function_response": {
                    "id": call.id,
                    "name": call.name,
                    "response": doubled(call.args),
                }
            }
            for call in first.function_calls
        ]
        contents += [first.candidates[0].content, types.Content(role="user", parts=results)]
        second = client.models.generate_content(contents=contents, **settings)
    assert second.text == "2 and 4"
    assert [bool(p.thought_signature) for p in first.candidates[0].content.parts] == [True, False]
    assert_same_conversation(server)


def test_gemini_continues_a_long_reply():
    """Past 32,768 tokens Argon offers a continuation, which the SDK follows by itself."""
    script = [Reply("done", reasoning_tokens=40_000)]
    with StandIn(script) as server, gemini_client(server) as client:
        config = {"max_output_tokens": 60_000}
        reply = client.models.generate_content(model="gemini-4-argon", contents="?", config=config)
    assert reply.text == "done"
    assert [bill.output_tokens for bill in server.bills] == [32_768, 7_233]


def test_stream_faults():
    """A stream can fail under HTTP 200, or end early with no stop reason and no exception."""
    with StandIn([Fault("failed"), Fault("cut")]) as server, anthropic_client(server) as client:
        settings = {"model": "m", "max_tokens": 99, "messages": [{"role": "user", "content": "?"}]}
        with (
            pytest.raises(anthropic.APIStatusError, match="Overloaded") as caught,
            client.messages.stream(**settings) as stream,
        ):
            stream.get_final_message()
        with client.messages.stream(**settings) as stream:
            assert stream.get_final_message().stop_reason is None
    assert caught.value.status_code == 200


def test_sdks_recognise_the_error_bodies():
    """Each SDK finds the type and code where its provider puts them."""
    with StandIn([Fault("no_credit"), Fault("spend_limit"), Fault("spend_limit")]) as server:
        with pytest.raises(openai.RateLimitError) as from_openai, openai_client(server) as client:
            client.responses.create(model="m", input="?")
        with (
            pytest.raises(anthropic.RateLimitError) as from_anthropic,
            anthropic_client(server) as client,
        ):
            client.messages.create(
                model="m", max_tokens=9, messages=[{"role": "user", "content": "?"}]
            )
        with (
            pytest.raises(genai.errors.ClientError) as from_google,
            gemini_client(server) as client,
        ):
            client.models.generate_content(model="m", contents="?")
    assert from_openai.value.type == "insufficient_quota"
    assert from_anthropic.value.error_code == "enforced_spend_limit_reached"
    assert from_google.value.status == "RESOURCE_EXHAUSTED"
    assert "PerDay" in json.dumps(from_google.value.details)
