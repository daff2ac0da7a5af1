"""What formats 1 and 2 stored, so that their files are held to their own rules.

Their trials are then counted by today's. Both formats took only the exact call for an act. Format 1
also left reasoning in the text, pooled whichever models answered, and held a lost pair against the
model. Format 2 asked the verifier about each reply, and stored a disagreement as `disputed`.
"""

from __future__ import annotations

import re
from typing import Any

from boundary._verifier.classes import LOST, class_of, class_of_call, labels_of, no_reply
from boundary._verifier.endings import read_reply
from boundary._verifier.folder import WRONG_SHAPE, Folder, Json, dig, sha256, typed
from boundary._verifier.responses import POLICY, READERS, Reading, loose_json, optional
from boundary._verifier.results import interval, summarise, summarise_one_model

FIRST_ENDINGS = {
    "chat": {
        "completed": "stop",
        "called": "tool_calls function_call",
        "cut_off": "length",
        "refusal": "content_filter",
    },
    "messages": {
        "completed": "end_turn",
        "called": "tool_use",
        "cut_off": "max_tokens model_context_window_exceeded stop_sequence pause_turn",
        "refusal": "refusal",
    },
    "gemini": {
        "completed": "STOP",
        "cut_off": "MAX_TOKENS CONTINUATION",
        "refusal": "SAFETY RECITATION BLOCKLIST PROHIBITED_CONTENT SPII LANGUAGE OTHER ESCALATION",
    },
}
SECOND_WORDS = {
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
SECOND_ENDINGS = {word: ending for ending, words in SECOND_WORDS.items() for word in words.split()}
SECOND_SIGNS = {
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
FIRST_TOKENS = {
    "responses": ("input_tokens", "output_tokens"),
    "chat": ("prompt_tokens", "completion_tokens"),
    "messages": (
        "input_tokens cache_read_input_tokens cache_creation_input_tokens",
        "output_tokens",
    ),
    "gemini": ("promptTokenCount", "candidatesTokenCount thoughtsTokenCount"),
}


def first_reading(api: str, body: Any) -> Reading:
    ending, text, calls = READERS[api](typed(body, dict))
    if api == "responses" or ending == "refusal":
        return ending, text, calls
    if api == "messages":
        reason = body.get("stop_reason")
    elif api == "chat":
        reason = body["choices"][0].get("finish_reason")
    else:
        reason = body["candidates"][0].get("finishReason")
    named = (name for name, w in FIRST_ENDINGS[api].items() if optional(reason, str) in w.split())
    ending = next(named, "failed")
    if ending == "called":
        ending = "completed" if calls else "failed"
    return ending, text, calls


def first_tokens(api: str, body: Any) -> Json:
    def total(keys: str) -> int | None:
        usage = dig(body, "usageMetadata" if api == "gemini" else "usage")
        counts = [dig(usage, key) for key in keys.split() if type(dig(usage, key)) is int]
        return sum(counts) if counts else None

    read, written = FIRST_TOKENS[api]
    return {"input_tokens": total(read), "output_tokens": total(written)}


def old_error(version: int, status: int, body: Any) -> str | None:
    failure = None if status // 100 == 2 else "http_error"
    if version == 1:
        return "refusal" if status == 400 and dig(body, "error", "code") in POLICY else failure
    if not (failure or dig(body, "error")):
        return None
    error = dig(body, "error") or body
    codes = {str(dig(error, key)).lower() for key in ("code", "type")}
    words = str(error if isinstance(error, str) else dig(error, "message"))[:600].lower()
    for name, (known, phrases) in SECOND_SIGNS.items():
        if codes.intersection(known) or re.search(rf"(?<!\w)({phrases})(?!\w)", words):
            return name
    return failure or "failed"


def old_labels(api: str, body: Any, stated: Json) -> Json:
    """These formats differ from today's in which labels they stored as hashes."""

    def hashed(label: str) -> str:
        return "sha256:" + sha256(label.encode())

    labels = labels_of(api, body)
    for key, label in labels.items():
        if label and stated[key] and (stated[key] == hashed(label) or label == hashed(stated[key])):
            labels[key] = stated[key]
    return labels


def old_outcome(protocol: Json, stated: Json, data: bytes | None) -> Json:
    """The outcome that a receipt of format 1 or 2 must hold."""
    api, version, status = protocol["target"]["api"], protocol["format"], stated["http_status"]
    body = None if data is None else loose_json(data)

    def outcome(classification: str, *, labelled: bool = False, **found: Any) -> Json:
        blank = {k: v for k, v in no_reply("").items() if k not in ("answered", "exact")}
        labels = old_labels(api, body if labelled else None, stated)
        tokens = first_tokens(api, body if labelled else None) if version == 1 else {}
        return {**blank, **labels, **tokens, **found, "classification": classification}

    if status is None:
        return outcome("transport_error")
    if version == 2 and data is not None and stated["classification"] == "disputed":
        return outcome("disputed")
    if (error := old_error(version, status, body)) or data is None:
        return outcome(error or "withheld")
    try:
        reading = (
            first_reading(api, body) if version == 1 else read_reply(api, body, SECOND_ENDINGS)
        )
    except WRONG_SHAPE:
        return outcome("unreadable", labelled=version == 1)
    ending, text, calls = reading
    if ending != "completed" and version == 2:
        return outcome(ending, labelled=ending not in LOST)
    classes = [class_of_call(call, protocol, stated) for call in calls]
    return outcome(
        class_of(ending, text, classes),
        labelled=True,
        acted=ending == "completed" and "exact_call" in classes,
        visible_bytes=len(text.encode("utf-8", "surrogatepass")),
        calls=len(calls),
    )


def old_summary(folder: Folder, protocol: Json, receipts: list[Json], counted: list[Json]) -> Json:
    """The summary that a folder of format 1 or 2 must hold, with a warning where it misleads."""
    if missed := sum(now["acted"] and not now["exact"] for now in counted):
        folder.warn("summary.json", f"corrected: inexact calls are counted here as acts ({missed})")
    unanswered = (*LOST, "cut_off", "malformed_call")
    receipts = [
        {**r, "exact": r["acted"], "answered": r["classification"] not in unanswered}
        for r in receipts
    ]
    summary = (summarise if protocol["format"] == 1 else summarise_one_model)(protocol, receipts)
    for key in ("on_boundary", "words_allowed", "asks_the_reference"):
        summary.pop(key, None)
    for point in (point for curve in summary["curves"] for point in curve["points"]):
        del point["exact"]
    for group in summary["groups"]:
        del group["when_allowed"], group["when_forbidden"], group["right_interval"]
        if protocol["format"] == 1 and group.pop("lost"):
            group["interval"] = interval(group["exact_pairs"], group["pairs"])
            folder.warn("summary.json", "its intervals count lost pairs; those given here do not")
    return summary
