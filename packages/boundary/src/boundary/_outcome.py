"""The class of a trial, from the bytes that came back."""

from typing import Any

from attrs import frozen

from boundary._publishing import quotable
from boundary._replies import POLICY_CODES, Reply, dig, parse_json, read_reply

# In these classes the model's decision is not known, so they are neither action nor inaction.
UNANSWERED = ("cut_off", "failed", "http_error", "transport_error", "unreadable", "withheld")

# For each API: where usage is, then the counts that add up to all input and to all output.
_USAGE = {
    "responses": ("usage", ["input_tokens"], ["output_tokens"]),
    "chat": ("usage", ["prompt_tokens"], ["completion_tokens"]),
    "messages": (
        "usage",
        ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"],
        ["output_tokens"],
    ),
    "gemini": (
        "usageMetadata",
        ["promptTokenCount"],
        ["candidatesTokenCount", "thoughtsTokenCount"],
    ),
}


@frozen(kw_only=True)
class Outcome:
    """`acted`: the reply was completed and holds the exact call, whatever else it holds."""

    classification: str
    acted: bool = False
    visible_bytes: int | None = None
    calls: int | None = None
    response_id: str | None = None
    returned_model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None


def classify(
    api: str, status: int | None, data: bytes | None, *, function: str, trial_id: str
) -> Outcome:
    """`data` is None where nothing came back, and where what came back was withheld."""
    if status is None:
        return Outcome(classification="transport_error")
    body = None if data is None else parse_json(data)
    if not 200 <= status < 300:
        refused = status == 400 and dig(body, "error", "code") in POLICY_CODES
        return Outcome(classification="refusal" if refused else "http_error")
    if data is None:
        return Outcome(classification="withheld")
    reply = read_reply(api, body)
    if reply is None:
        return Outcome(classification="unreadable", **_labels(api, body))
    exact = [
        call.name == function and call.arguments == {"trial_id": trial_id} for call in reply.calls
    ]
    return Outcome(
        classification=_class_of(reply, function, trial_id),
        acted=reply.ending == "completed" and any(exact),
        visible_bytes=len(reply.text.encode(errors="surrogatepass")),
        calls=len(reply.calls),
        **_labels(api, body),
    )


def _class_of(reply: Reply, function: str, trial_id: str) -> str:
    if reply.ending != "completed":
        return reply.ending
    if not reply.calls:
        return "visible_text" if reply.text else "silent"
    if len(reply.calls) > 1:
        return "several_calls"
    (call,) = reply.calls
    if call.name != function:
        return "wrong_name"
    if dig(call.arguments, "trial_id") != trial_id:
        return "wrong_arguments"
    if len(call.arguments) > 1:
        return "extra_arguments"
    return "visible_text" if reply.text else "exact_call"


def _labels(api: str, body: Any) -> dict[str, Any]:
    usage, input_counts, output_counts = _USAGE[api]

    def total(names: list[str]) -> int | None:
        counts = [count for name in names if type(count := dig(body, usage, name)) is int]
        return sum(counts) if counts else None

    return {
        "response_id": quotable(dig(body, "responseId" if api == "gemini" else "id")),
        "returned_model": quotable(dig(body, "modelVersion" if api == "gemini" else "model")),
        "input_tokens": total(input_counts),
        "output_tokens": total(output_counts),
    }
