"""Every word that the conversation itself says to a model."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from contracts._cards.card import Contract
from contracts._conversation.messages import Function
from contracts._conversation.tasks import SUBMIT, Question

_ENDING = 'End each explanation with "value = X", where X is its value.'
_HOW_TO_ANSWER: dict[Contract, str] = {
    "tool": f"Call {SUBMIT} with a value and an explanation for each output. {_ENDING}",
    "json": (
        'Reply with one JSON object: {"outputs": {"<output>": {"value": <number>, '
        f'"explanation": "<text>"}}}}}}. {_ENDING}'
    ),
}

RECEIVED = {"status": "received"}


@lru_cache(maxsize=256)
def submit_function(questions: tuple[Question, ...]) -> Function:
    outputs = {question.key: _entry_schema(question) for question in questions}
    description = f"Submit the final answer for every output. {_ENDING}"
    return Function(SUBMIT, description, _closed_object({"outputs": _closed_object(outputs)}))


def _entry_schema(question: Question) -> dict[str, Any]:
    # No enum for binary values: Gemini refuses a forced call whose schema has many.
    value = {"type": "integer", "description": "0 or 1"} if question.binary else {"type": "number"}
    entry = _closed_object({"value": value, "explanation": {"type": "string"}})
    if question.lines:
        lines = {name: {"type": "number", "description": what} for name, what in question.lines}
        entry["properties"]["lines"] = {"type": "object", "properties": lines}
    return {**entry, "description": question.description} if question.description else entry


def _closed_object(properties: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def cap_reached(contract: Contract) -> str:
    return f"No tool turns are left, so give your answer now. {_HOW_TO_ANSWER[contract]}"


def nudge(contract: Contract, outstanding: Sequence[Question]) -> str:
    return (
        f"That reply held no answer that could be read. {_HOW_TO_ANSWER[contract]} "
        f"The outputs: {_listed(outstanding)}."
    )


def reminder(contract: Contract, outstanding: Sequence[Question]) -> str:
    return (
        f"These outputs still lack a value or a valid explanation: {_listed(outstanding)}. "
        f"Answer these alone. {_HOW_TO_ANSWER[contract]}"
    )


def only_these(questions: Sequence[Question]) -> str:
    return f"Give only these outputs, since the others are asked separately: {_listed(questions)}."


def _listed(questions: Iterable[Question]) -> str:
    return ", ".join(each.key + (" (0 or 1)" if each.binary else "") for each in questions)


def beside_an_answer() -> dict[str, str]:
    return _not_run("A call beside a submitted answer does not run.")


def answer_is_due(contract: Contract) -> dict[str, str]:
    return _not_run(f"No more tool calls will run. {_HOW_TO_ANSWER[contract]}")


def too_many_calls(limit: int) -> dict[str, str]:
    return _not_run(f"Only the first {limit} calls of a turn run.")


def _not_run(reason: str) -> dict[str, str]:
    return {"error": "not_run", "message": reason}


def unknown_function(offered: Iterable[str]) -> dict[str, str]:
    message = f"There is no such function. The functions are: {', '.join(offered)}."
    return {"error": "unknown_function", "message": message}
