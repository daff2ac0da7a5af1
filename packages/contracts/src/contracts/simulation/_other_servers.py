"""Errors in the very form of the server that sends them, whichever API the request spoke."""

from typing import Any

_Error = tuple[int, dict[str, Any]]


def _openai(status: int, message: str, kind: str = "invalid_request_error", **more: Any) -> _Error:
    error = {"message": message, "type": kind, "param": None, "code": None, **more}
    return status, {"error": error}


def _numbered(code: int, message: str, **more: Any) -> _Error:
    """OpenRouter's and Google's form, in which the code is the status."""
    return code, {"error": {"code": code, "message": message, **more}}


def _xai(status: int, code: str, message: str) -> _Error:
    return status, {"code": code, "error": message}


# By the kind of fault: the status and the body. The texts are gists of the real ones.
OTHER_SERVERS: dict[str, _Error] = {
    "ollama_malformed_call": _openai(
        500, "error parsing tool call: raw='{\"a\": 1]', err=invalid character", "api_error"
    ),
    "llama_cpp_malformed_call": _openai(
        500, "Failed to parse input at pos 184: <tool_call>", "server_error", code=500
    ),
    "groq_malformed_call": _openai(
        400, "Please adjust your prompt.", code="tool_use_failed", failed_generation="<f"
    ),
    "vllm_small_window": (
        400,
        {
            "object": "error",
            "message": "This model's maximum context length is 16384 tokens. However, you "
            "requested 17000 tokens (616 in the messages, 16384 in the completion).",
            "type": "BadRequestError",
            "code": 400,
        },
    ),
    "deepseek_output_limit": _openai(
        400, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]"
    ),
    "unknown_argument": _openai(400, "Unrecognized request argument supplied: cache_policy"),
    "deepseek_filter": _openai(400, "Content Exists Risk"),
    "moonshot_filter": _openai(400, "The request was rejected.", "content_filter"),
    "xai_filter": _xai(403, "permission-denied", "Content violates usage guidelines."),
    "openrouter_filter": _numbered(
        403,
        'This model requires moderation. Your input was flagged for "violence".',
        metadata={"reasons": ["violence"], "flagged_input": "..."},
    ),
    "openrouter_credit_in_flight": _numbered(
        402,
        "This request would exceed your available credits for now.",
        metadata={"reason": "in_flight_budget_exhausted"},
    ),
    "gemini_spending_cap": _numbered(
        429, "Your project has exceeded its monthly spending cap.", status="RESOURCE_EXHAUSTED"
    ),
    "xai_bad_key": _xai(400, "Client specified an invalid argument", "Incorrect API key."),
    "xai_no_credit": _xai(
        429, "Some resource has been exhausted", "Your team has used all available credits."
    ),
    "moonshot_no_credit": _openai(429, "Check your plan.", "exceeded_current_quota_error"),
    "groq_daily_limit": _openai(
        429, "Rate limit reached on tokens per day (TPD).", "tokens", code="rate_limit_exceeded"
    ),
    "anthropic_on_hold": _openai(
        400, "Please see the console.", details={"error_code": "organization_on_hold"}
    ),
}
