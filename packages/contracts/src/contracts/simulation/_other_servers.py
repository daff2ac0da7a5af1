"""Errors in the very form of the server that sends them, whichever API the request spoke."""

from typing import Any


def _error(message: str, kind: str = "invalid_request_error", **more: Any) -> dict[str, Any]:
    return {"error": {"message": message, "type": kind, "param": None, "code": None, **more}}


def _xai(code: str, message: str) -> dict[str, Any]:
    return {"code": code, "error": message}


# By the kind of fault: the status and the body. The texts are gists of the real ones.
OTHER_SERVERS: dict[str, tuple[int, dict[str, Any]]] = {
    "ollama_malformed_call": (
        500,
        _error("error parsing tool call: raw='{\"a\": 1]', err=invalid character", "api_error"),
    ),
    "llama_cpp_malformed_call": (
        500,
        _error("Failed to parse input at pos 184: <tool_call>", "server_error", code=500),
    ),
    "groq_malformed_call": (
        400,
        _error("Please adjust your prompt.", code="tool_use_failed", failed_generation="<f"),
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
    "deepseek_output_limit": (
        400,
        _error("Invalid max_tokens value, the valid range of max_tokens is [1, 8192]"),
    ),
    "unknown_argument": (400, _error("Unrecognized request argument supplied: cache_policy")),
    "deepseek_filter": (400, _error("Content Exists Risk")),
    "moonshot_filter": (400, _error("The request was rejected.", "content_filter")),
    "xai_filter": (403, _xai("permission-denied", "Content violates usage guidelines.")),
    "openrouter_filter": (
        403,
        {
            "error": {
                "code": 403,
                "message": 'This model requires moderation. Your input was flagged for "violence".',
                "metadata": {"reasons": ["violence"], "flagged_input": "..."},
            }
        },
    ),
    "openrouter_credit_in_flight": (
        402,
        {
            "error": {
                "code": 402,
                "message": "This request would exceed your available credits for now.",
                "metadata": {"reason": "in_flight_budget_exhausted"},
            }
        },
    ),
    "gemini_spending_cap": (
        429,
        {
            "error": {
                "code": 429,
                "message": "Your project has exceeded its monthly spending cap.",
                "status": "RESOURCE_EXHAUSTED",
            }
        },
    ),
    "xai_bad_key": (400, _xai("Client specified an invalid argument", "Incorrect API key.")),
    "xai_no_credit": (
        429,
        _xai("Some resource has been exhausted", "Your team has used all available credits."),
    ),
    "moonshot_no_credit": (429, _error("Check your plan.", "exceeded_current_quota_error")),
    "groq_daily_limit": (
        429,
        _error("Rate limit reached on tokens per day (TPD).", "tokens", code="rate_limit_exceeded"),
    ),
    "anthropic_on_hold": (
        400,
        _error("Please see the console.", details={"error_code": "organization_on_hold"}),
    ),
}
