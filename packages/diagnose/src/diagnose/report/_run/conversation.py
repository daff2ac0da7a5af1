"""A record as a list of readable steps, for the terminal and the report alike."""

import json
from collections import deque
from collections.abc import Iterator, Mapping
from itertools import takewhile
from typing import Any, Literal

import attrs

from diagnose._records.record import Record, ToolCall, Turn
from diagnose._records.searches import Search

_WIDTH = 96
_DEEPEST = 8
_ENDINGS = {"length": ", cut off", "content_filter": ", refused", "malformed_call": ", malformed"}
_TURN_KINDS = {"forced_answer": ", asked for the answer", "repair": ", repair"}
_inline = json.JSONEncoder(ensure_ascii=False).encode


@attrs.frozen
class Step:
    """One thing said or done in a conversation.

    `calculation` is the position in `Record.calculations` of the call that the step shows.
    """

    speaker: Literal["user", "model", "tool"]
    title: str
    text: str = ""
    failed: bool = False
    calculation: int | None = None


def steps_of(record: Record) -> list[Step]:
    """A household's conversation, in the order in which it happened."""
    positions = {id(call): position for position, call in enumerate(record.calculations)}
    steps = []
    for number, part in enumerate(record.conversations, 1):
        title = f"Prompt of part {number}, a new conversation" if record.parts else "Prompt"
        steps += _conversation(part, title, positions)
    return steps


def _conversation(record: Record, title: str, positions: Mapping[int, int]) -> list[Step]:
    said = deque(_user_messages(record))
    steps = [Step("user", title, said.popleft()[1])] if said and said[0][0] == 0 else []
    replies = 0
    for number, turn in enumerate(record.turns):
        steps += (_search_step(each) for each in record.searches if each.turn == turn.index)
        steps += _turn_steps(turn, positions)
        if turn.truncated_and_retried:
            continue
        replies += not _is_left_out(turn)
        # Replies left out of the history each drew a nudge, which is not this turn's message.
        later = (each for each in record.turns[number + 1 : -1] if not each.truncated_and_retried)
        nudges = len(list(takewhile(_is_left_out, later)))
        if sum(before <= replies for before, _ in said) > nudges:
            steps.append(Step("user", "Message to the model", said.popleft()[1]))
    return steps


def _is_left_out(turn: Turn) -> bool:
    return _is_empty(turn) or turn.finish_reason == "malformed_call"


def _is_empty(turn: Turn) -> bool:
    return not (turn.calls or (turn.content or "").strip())


def _user_messages(record: Record) -> Iterator[tuple[int, str]]:
    """What the model was told, each with the number of its replies that came before."""
    replies = 0
    for message in record.messages:
        if isinstance(message, Mapping):
            replies += message.get("role") == "assistant"
            if message.get("role") == "user" and isinstance(message.get("content"), str):
                yield replies, message["content"]


def _search_step(search: Search) -> Step:
    lines = [f"query: {query}" for query in search.queries]
    lines += [f"source: {source.url} {source.title}".rstrip() for source in search.sources]
    flag = ", which mentions the benchmark" if search.mentions_benchmark else ""
    return Step("tool", f"Turn {search.turn + 1}: web search{flag}", "\n".join(lines), bool(flag))


def _turn_steps(turn: Turn, positions: Mapping[int, int]) -> Iterator[Step]:
    name = f"Turn {turn.index + 1}{_TURN_KINDS.get(turn.kind, '')}"
    if turn.truncated_and_retried:
        yield Step("model", f"{name}: cut off, discarded and sent again", failed=True)
    elif _is_empty(turn):
        yield Step("model", f"{name}: no usable reply ({turn.finish_reason})", failed=True)
    elif turn.content:
        ending = _ENDINGS.get(turn.finish_reason or "", "")
        yield Step("model", f"{name}: text{ending}", turn.content, failed=bool(ending))
    for call in turn.calls:
        position = positions.get(id(call))
        yield Step("model", f"{name}: {call.name}", _arguments(call), calculation=position)
        if call.result is not None:
            failed = "error" in call.result
            title = f"Failed: {call.result['error']}" if failed else "Result"
            yield Step("tool", title, _result(call.result), failed, position)


def _arguments(call: ToolCall) -> str:
    arguments = _decoded(call.arguments)
    if not isinstance(arguments, dict):
        return call.arguments
    if "situation" in arguments:
        arguments["situation"] = _decoded(arguments["situation"])
    return _outline(arguments)


def _decoded(text: Any) -> Any:
    try:
        return json.loads(text)
    except (TypeError, ValueError, RecursionError):
        return text


def _result(result: Mapping[str, Any]) -> str:
    rest = dict(result)
    rest.pop("error", None)
    problems = result.get("problems")
    lines = [str(problem) for problem in problems] if isinstance(problems, list) else []
    if lines:
        del rest["problems"]
        rest.pop("details", None)
        if rest.get("problem_count") == len(lines):
            del rest["problem_count"]
    if isinstance(rest.get("results"), Mapping):
        lines += [_returned(name, entry) for name, entry in rest.pop("results").items()]
    return "\n".join([*lines, _outline(rest)] if rest else lines)


def _returned(name: str, entry: Any) -> str:
    if isinstance(entry, Mapping) and "values" in entry:
        return f"{name} for {entry.get('period')}: {_inline(entry['values'])}"
    return f"{name}: {_inline(entry)}"


def _outline(value: Mapping[str, Any], depth: int = 0) -> str:
    """JSON with what fits on a line kept on one, and no brackets around the rest."""
    lines = []
    for key, item in value.items():
        line = f"{'  ' * depth}{key}: {_inline(item)}"
        if len(line) > _WIDTH and depth < _DEEPEST and item and isinstance(item, Mapping):
            line = f"{'  ' * depth}{key}:\n{_outline(item, depth + 1)}"
        lines.append(line)
    return "\n".join(lines)
