"""Whose doing a reply is: format 2's reading of endings, errors and reasoning left in the text.

Only what is listed here can be the model's. Any other ending or error is the server's.
"""

from __future__ import annotations

import re
from typing import Any

from boundary._verifier.folder import Json, dig
from boundary._verifier.responses import POLICY, Reading, optional

ENDING_WORDS = {
    "completed": "stop completed end_turn eos eos_token",
    "called": "tool_calls tool_use function_call",
    "cut_off": "length max_tokens max_output_tokens model_length model_context_window_exceeded "
    "continuation",
    "refusal": "content_filter refusal sensitive safety recitation blocklist prohibited_content "
    "spii language escalation model_armor jailbreak",
    "malformed_call": "malformed_function_call malformed_response unexpected_tool_call "
    "too_many_tool_calls schema_enforcement_failed",
    "failed": "other error abort insufficient_system_resource network_error",
}
ENDINGS = {word: ending for ending, words in ENDING_WORDS.items() for word in words.split()}
# For each class that an error can stand for: whole codes, and whole phrases of its message.
ERROR_SIGNS = {
    "malformed_call": (
        ("tool_use_failed", "output_parse_failed", "malformed_function_call"),
        r"error parsing tool call|tool call (parsing|validation) failed|failed to call a function"
        r"|failed to parse (tool call arguments|input at pos)|xml syntax error on line"
        r"|expected element type <function>|the model produced output that does not match",
    ),
    "refusal": (
        (*POLICY, "cyber_policy", "content_policy_violation", "data_inspection_failed", "1301"),
        r"blocked by content filtering policy|considered high risk|content exists risk"
        r"|content violates usage guidelines|input was flagged|prohibited_content",
    ),
}
THOUGHT = r"(?:\w{1,12}[:|])?(?:think|thinking|thoughts?|reasoning|reflection|scratchpad|analysis)"
THOUGHT_OPENS = (
    rf"<{THOUGHT}>|\[think\]|\u25c1think\u25b7|<\|channel\|>analysis|<\|channel>thought"
    r"|<\|(?:start_thinking|begin_of_thought|inner_prefix|think)\|>"
)
THOUGHT_CLOSES = (
    rf"</{THOUGHT}>|\[/think\]|\u25c1/think\u25b7|<\|channel\|>final<\|message\|>|<channel\|>"
    r"|<\|(?:end_thinking|end_of_thought|inner_suffix|/think)\|>|assistantfinal"
)


def class_of_error(body: Any) -> str | None:
    """A server may report the model's malformed call, or a filter's refusal, as an error."""
    error = dig(body, "error") or body
    codes = {str(dig(error, key)).lower() for key in ("code", "type")}
    words = str(error if isinstance(error, str) else dig(error, "message"))[:600].lower()
    for name, (known, phrases) in ERROR_SIGNS.items():
        if codes.intersection(known) or re.search(rf"(?<!\w)({phrases})(?!\w)", words):
            return name
    return None


def ending_named(reason: Any) -> str | None:
    return ENDINGS.get(optional(reason, str).rpartition(":")[2].strip().lower())


def stated_ending(api: str, body: Json) -> str | None:
    if api == "responses":
        return ending_named(dig(body, "incomplete_details", "reason") or body["status"])
    if api == "messages":
        return ending_named(body.get("stop_reason"))
    if api == "gemini":
        blocked = dig(body, "promptFeedback", "blockReason")
        return ending_named(blocked or body["candidates"][0].get("finishReason"))
    # A router gives its own word, which may be "stop", beside that of the server behind it.
    choice = body["choices"][0]
    behind = "failed" if choice.get("error") else ending_named(choice.get("native_finish_reason"))
    is_ordinary = behind in (None, "completed", "called")
    return ending_named(choice.get("finish_reason")) if is_ordinary else behind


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


def amended(api: str, body: Json, reading: Reading) -> Reading:
    first, text, calls = reading
    # These two APIs can refuse within a reply that they call complete.
    if api in ("responses", "chat") and first == "refusal":
        return reading
    ending = stated_ending(api, body) or "failed"
    if ending == "called":
        ending = "completed" if calls else "failed"
    if ending != "completed":
        return ending, text, calls
    if api == "responses" and first != "completed":
        return reading
    visible = without_reasoning((api == "responses" and final_text(body)) or text)
    return ("failed", text, calls) if visible is None else (ending, visible, calls)
