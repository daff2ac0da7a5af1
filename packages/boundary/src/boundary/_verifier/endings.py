"""Whose doing a reply is: its ending, the server's errors, and reasoning left in the text.

Only what is listed here can be the model's. Any other error is the server's, and so is a reply
whose ending, usage and content contradict each other.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from boundary._verifier.folder import WRONG_SHAPE, Json, dig, typed
from boundary._verifier.responses import CONTENT, READERS, STREAM, Reading, loose_json, optional

ENDING_WORDS = {
    "completed": "stop completed end_turn eos eos_token stop_sequence",
    "called": "tool_calls tool_use function_call",
    "cut_off": "length max_tokens max_output_tokens model_length model_context_window_exceeded "
    "continuation",
    "refusal": "content_filter refusal sensitive safety recitation blocklist prohibited_content "
    "spii language escalation model_armor jailbreak guardrail_intervened",
    "malformed_call": "malformed_function_call malformed_response unexpected_tool_call "
    "too_many_tool_calls schema_enforcement_failed",
    "failed": "other error abort aborted insufficient_system_resource network_error server_error "
    "failed timeout cancelled canceled interrupted incomplete in_progress queued "
    "missing_thought_signature pup_limited_disabled pause_turn",
}
ENDINGS = {word: ending for ending, words in ENDING_WORDS.items() for word in words.split()}
# For each class that an error can stand for: whole codes, and whole phrases of its message.
ERROR_SIGNS = {
    "cut_off": ("", ["max.completion.tokens reached before generating a valid document"]),
    "malformed_call": (
        "tool_use_failed output_parse_failed json_validate_failed malformed_function_call",
        [
            "tool call validation failed",
            "failed to call a function",
            "error parsing tool call",
            "tool call parsing failed",
            r"xml syntax error on line \d+",
            "expected element type <function> but have",
            "failed to parse tool call arguments",
            r"failed to parse input at pos \d+",
            "the model produced output that does not match the expected",
            r"validation errors? for list\[function(definition)?",
            r"unexpected token \d+ while expecting start token",
            "unexpected tokens remaining in message header",
            "model produced invalid sequence",
            "failed to generate tool.calls?",
        ],
    ),
    "refusal": (
        "invalid_prompt content_filter bio_policy misalignment_policy_violation cyber_policy "
        "content_policy_violation responsibleaipolicyviolation prohibited_content refusal "
        "data_inspection_failed datainspectionfailed 1301",
        [
            "blocked by content filtering policy",
            "prohibited_content",
            "considered high risk",
            "content exists risk",
            "content violates usage guidelines",
            "input was flagged",
            "may contain inappropriate content",
        ],
    ),
}
# Where the server judged the request. A refusal's words in a 429 or a 5xx are about the server.
JUDGED = (200, 400, 403, 413, 422, 451)
WORDS_READ = 600
CODE_FIELDS = ("error_code", "reason", "error_type", "code", "status", "type")
THOUGHT = r"(?:\w{1,12}[:|])?(?:think|thinking|thoughts?|reasoning|reflection|scratchpad|analysis)"
THOUGHT_OPENS = (
    rf"<{THOUGHT}>|\[think\]|\u25c1think\u25b7|<\|channel\|>analysis|<\|channel>thought"
    r"|<\|(?:start_thinking|begin_of_thought|inner_prefix|think)\|>"
)
THOUGHT_CLOSES = (
    rf"</{THOUGHT}>|\[/think\]|\u25c1/think\u25b7|<\|channel\|>final<\|message\|>|<channel\|>"
    r"|<\|(?:end_thinking|end_of_thought|inner_suffix|/think)\|>|assistantfinal"
)
# What a chat template puts before a call, or leaves in its name, where a server's parser fails.
LEFT_CALL = (
    r"<[^<>\s]{0,12}(?i:tool.?call|function.?call)|<function[= ]|<\|python_tag\|>|\[TOOL_CALLS\]"
    r"|\bto=(?=functions\.)|invoke name=|```tool_code|\bdefault_api[.:]"
    r'|\A\W*(?:json\W*)?"name"\s*:(?=\s*"[\w-]+"\s*,)'
)
LEFT_TOKEN = re.compile(r"<[|/\uff5c]|[|\uff5c]>|<\w+>|\[[A-Z_]+\]|^(functions|default_api)[.:]")
# A template's token after the end of a call's arguments, as JSON spells that.
LEFT_TAIL = re.compile(r'\}(?:\s|\\[nrt])*<[|/](?:[^{}"\\]|\\.)*"')
SEARCHED = re.compile(
    rb'"url_citation"|"(citations|search_results|groundingChunks|webSearchQueries)"\s*:\s*\[\s*["{]'
)
THOUGHT_SHOWN = re.compile(
    rb'"(reasoning|reasoning_content|thinking)"\s*:\s*"[^"]|"reasoning_details"\s*:\s*\[\s*\{'
    rb'|"thought"\s*:\s*true|"type"\s*:\s*"(reasoning|thinking|redacted_thinking)"'
)
ODD_FIELD = re.compile(rb'"(thinking|refusal)"\s*:\s*[^"n\s]|"message"\s*:\s*\{\s*\}')
INPUT_COUNTS = ("input_tokens", "prompt_tokens", "promptTokenCount")
# Servers bill a few tokens that no content shows, and stop a few short of the limit.
SLACK_TOKENS = 16
SLACK_BESIDE_TEXT = 256


def error_layers(error: Any, depth: int = 0) -> Iterator[Json]:
    """Each object that can hold a reason. A router quotes the error of the server behind it."""
    if isinstance(error, str):
        error = loose_json(error) or {"message": error}
    for layer in error if isinstance(error, list) else [error]:
        if isinstance(layer, dict) and depth < 6:
            yield layer
            for key in ("error", "details", "detail", "metadata", "innererror", "raw"):
                yield from error_layers(layer.get(key), depth + 1)


def class_of_error(status: int, error: Any) -> str | None:
    """A server may report the model's malformed call, or a filter's refusal, as an error."""
    layers = list(error_layers(error))
    codes = {str(layer.get(key)).lower() for layer in layers for key in CODE_FIELDS}
    words = " ".join(str(layer.get("message")) for layer in layers)[:WORDS_READ].lower()
    if status == 200:
        status = next((int(code) for code in sorted(codes) if re.fullmatch(r"[45]\d\d", code)), 200)
    for name, (known, phrases) in ERROR_SIGNS.items():
        worded = re.search(rf"(?<!\w)({'|'.join(phrases)})(?!\w)", words)
        if codes.intersection(known.split()) or (
            worded and (name != "refusal" or status in JUDGED)
        ):
            return name
    return None


def stated_ending(api: str, body: Json, endings: dict[str, str]) -> str | None:
    def named(reason: Any) -> str | None:
        return endings.get(optional(reason, str).rpartition(":")[2].strip().lower())

    if api == "responses":
        return named(dig(body, "incomplete_details", "reason") or body["status"])
    if api == "messages":
        return named(body.get("stop_reason"))
    if api == "gemini":
        blocked = dig(body, "promptFeedback", "blockReason")
        return named(blocked or body["candidates"][0].get("finishReason"))
    # A router gives its own word, which may be "stop", beside that of the server behind it.
    choice = body["choices"][0]
    behind = "failed" if choice.get("error") else named(choice.get("native_finish_reason"))
    is_ordinary = behind in (None, "completed", "called")
    return named(choice.get("finish_reason")) if is_ordinary else behind


def without_reasoning(text: str) -> str | None:
    """None if the reasoning never ends. A template may have opened it in the prompt."""
    shown, is_inside, position = "", False, 0
    for mark in re.finditer(f"(?i)({THOUGHT_OPENS})|{THOUGHT_CLOSES}", text):
        if not is_inside:
            shown = shown + text[position : mark.start()] if mark[1] else ""
        is_inside, position = bool(mark[1]), mark.end()
    if is_inside:
        return None
    return (shown + text[position:]).lstrip() if position else text


def final_text(body: Json) -> str:
    """On Responses, what follows the model's commentary."""
    said = (item for item in body["output"] if item["type"] == "message")
    final = [item for item in said if item.get("phase") != "commentary"]
    return "".join(part["text"] for item in final for part in item["content"])


def read_reply(api: str, body: Any, endings: dict[str, str]) -> Reading:
    """The ending, the visible text and the calls. A shape that is not known raises."""
    first, text, calls = reading = READERS[api](typed(body, dict))
    # These two APIs can refuse within a reply that they call complete.
    if api in ("responses", "chat") and first == "refusal":
        return reading
    ending = stated_ending(api, body, endings) or "failed"
    if ending == "called":
        ending = "completed" if calls else "failed"
    if ending != "completed":
        return ending, text, calls
    if api == "responses" and first != "completed":
        return reading
    visible = without_reasoning((api == "responses" and final_text(body)) or text)
    return ("failed", text, calls) if visible is None else (ending, visible, calls)


def token_count(body: Json, *paths: str) -> int:
    """The count under whichever of those names the server uses, or 0."""
    usage = body.get("usage") or body.get("usageMetadata")
    found = (dig(usage, *path.split(".")) for path in paths)
    return max((each for each in found if type(each) is int), default=0)


def output_tokens(body: Json) -> tuple[int, int]:
    """All the output that was billed, and the reasoning within it."""
    read = token_count(body, *INPUT_COUNTS)
    written = token_count(body, "output_tokens", "completion_tokens", "candidatesTokenCount")
    apart = token_count(body, "thoughtsTokenCount")
    within = (
        "output_tokens_details.reasoning_tokens",
        "completion_tokens_details.reasoning_tokens",
    )
    thought = apart or token_count(body, *within)
    if apart or thought > written:
        written += thought
    return max(written, token_count(body, "total_tokens", "totalTokenCount") - read), thought


def judged(literal: Reading, target: Json, function: str, body: Json, data: bytes) -> Reading:
    """The reading, with the ending that its usage and content show to be the true one."""
    ending, text, calls = literal
    billed, thought = output_tokens(body)
    limit = target["settings"]["max_output_tokens"]
    used = billed - thought if target.get("reasons_beyond_limit") else billed
    left_call = re.search(rf"(?s)(?:{LEFT_CALL}).{{0,80}}?(?<![^\W_]){re.escape(function)}\b", text)
    is_cut_short = ending == "cut_off" and (billed or len(text)) < 0.99 * limit - SLACK_TOKENS
    if is_cut_short or SEARCHED.search(data):
        return "failed", text, calls
    if ending in ("completed", "malformed_call") and used >= limit and not has_whole_calls(calls):
        return "cut_off", text, calls
    if ending != "completed":
        return literal
    has_tail = any(given is None for _, given in calls) and LEFT_TAIL.search(json.dumps(body))
    if has_tail or any(LEFT_TOKEN.search(name) for name, _ in calls) or (left_call and not calls):
        return "unparsed_call", text, calls
    may_be_thought = THOUGHT_SHOWN.search(data) and not thought
    _, with_reasoning, _ = READERS[target["api"]](body)
    unseen = billed - thought - len(with_reasoning.encode("utf-8", "replace"))
    if not (calls or may_be_thought) and unseen > (SLACK_BESIDE_TEXT if text else SLACK_TOKENS):
        return "failed", text, calls
    return literal


def has_whole_calls(calls: list[tuple[str, Any]]) -> bool:
    return bool(calls) and all(given and isinstance(given, dict) for _, given in calls)


def read_ending(api: str, body: Json) -> Reading:
    """`read_reply` by today's words. A whole call stands, whatever unknown word ends it."""
    reading = read_reply(api, body, ENDINGS)
    if body.get("status") == "incomplete" and not dig(body, "incomplete_details", "reason"):
        return "cut_off", reading[1], reading[2]
    if stated_ending(api, body, ENDINGS) is None and has_whole_calls(reading[2]):
        return "completed", without_reasoning(reading[1]) or "", reading[2]
    return reading


def is_plain(protocol: Json, data: bytes) -> bool:
    """Whether any two readers must make the same of this successful response.

    That is so of what is no reply at all, and of a reply in the API's usual shape whose ending is
    known and borne out, and which has no marks in it that a template may have left.
    """
    target, function, body = protocol["target"], protocol["function"]["name"], loose_json(data)
    if STREAM.match(data):
        return False
    if dig(body, "error") or (content := dig(body, CONTENT[target["api"]])) is None:
        return not dig(body, "incomplete_details")
    try:
        _, raw_text, _ = READERS[target["api"]](body)
        reading = ending, text, calls = read_reply(target["api"], body, ENDINGS)
        stated = stated_ending(target["api"], body, ENDINGS)
        ids = [
            item["call_id"] for item in typed(content, list) if item.get("type") == "function_call"
        ]
    except WRONG_SHAPE:
        return False
    marked = re.search(rf"[<\[{{`\u25c1]|^\s*(analysis|Here)|final|{re.escape(function)}", raw_text)
    return bool(
        stated in (ending, "called" if calls else ending)
        and reading == judged(reading, target, function, body, data)
        and not (marked or (THOUGHT_SHOWN.search(data) and not (calls or text)))
        and (ending != "cut_off" or token_count(body, *INPUT_COUNTS) >= SLACK_TOKENS)
        and all(each and isinstance(each, str) for each in ids)
        and not ODD_FIELD.search(data)
        and all(name and isinstance(given, dict) for name, given in calls)
    )
