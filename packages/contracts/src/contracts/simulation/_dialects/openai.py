"""The rules and the usage that OpenAI's two APIs share."""

from collections.abc import Sequence
from typing import Any

from contracts.simulation._dialects.common import Json, require, require_tool_name
from contracts.simulation._dialects.schemas import check_openai_strict
from contracts.simulation._script import Bill, Call, arguments_object
from contracts.simulation._traits import traits


def read_functions(functions: Sequence[Json], forced: str | None) -> dict[str, Any]:
    for position, function in enumerate(functions):
        param = f"tools[{position}].name"
        require("name" in function, f"Missing required parameter: '{param}'.", param=param)
        require_tool_name(function["name"], param)
        if function.get("strict"):
            check_openai_strict(function["name"], function["parameters"])
    schemas = {function["name"]: function.get("parameters", {}) for function in functions}
    message = f"Invalid value for 'tool_choice': {forced!r} is not in 'tools'."
    require(forced is None or forced in schemas, message, param="tool_choice")
    return schemas


def check_sampling(body: Json, model: str, effort: str | None) -> None:
    if traits(model).openai_reasoner and effort != "none":
        for name in ("temperature", "top_p"):
            message = f"Unsupported parameter: '{name}' with this model."
            require(name not in body, message, param=name, code="unsupported_parameter")


def check_replayed_call(call: Json, model: str) -> None:
    """vLLM and llama.cpp parse the arguments of every earlier call, and OpenAI checks its name."""
    require_tool_name(call["name"], "messages")
    if not traits(model).openai_reasoner:
        is_object = call["arguments"] == "{}" or arguments_object(Call("", call["arguments"]))
        require(is_object, "Expecting value: the arguments of an earlier call are no JSON object.")


def usage(bill: Bill, read: str, written: str, *, reasoning_apart: bool = False) -> Json:
    """The counts, under the API's names for input and output."""
    return {
        read: bill.input_tokens,
        f"{read}_details": {
            "cached_tokens": bill.cached_tokens,
            "cache_write_tokens": bill.cache_write_tokens,
        },
        written: bill.output_tokens - (bill.reasoning_tokens if reasoning_apart else 0),
        f"{written}_details": {"reasoning_tokens": bill.reasoning_tokens},
        "total_tokens": bill.input_tokens + bill.output_tokens,
    }
