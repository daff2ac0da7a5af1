"""Each kind of fault in each provider's own form. The texts are gists of the real ones."""

from collections.abc import Mapping

from attrs import evolve

from contracts._cards.vendors import Api
from contracts.simulation._dialects.common import ApiError, Json, event, new_id
from contracts.simulation._dialects.responses import envelope
from contracts.simulation._http import Response, json_response
from contracts.simulation._other_servers import OTHER_SERVERS
from contracts.simulation._script import Fault, Request

LOST = ("hang", "drop", "garbage", "cut", "empty", "oversized", "gateway_timeout")
_PAGE = b"<html><body><h1>Something went wrong</h1></body></html>"

_COMMON = {
    "rate_limit": ApiError(429, "Too many requests."),
    "overloaded": ApiError(503, "The model is overloaded."),
    "server_error": ApiError(500, "The server had an error."),
    "failed": ApiError(500, "The server had an error.", "server_error"),
    "gateway_timeout": ApiError(504, "The request timed out upstream."),
    "bad_gateway": ApiError(502, "Bad gateway."),
    "forbidden": ApiError(403, "This key may not use this resource."),
    "payment_required": ApiError(402, "Payment required."),
    "bad_request": ApiError(400, "The request is invalid."),
    "redirect": ApiError(307, "Moved for now."),
}
_OPENAI = _COMMON | {
    "rate_limit": ApiError(429, "Rate limit reached.", "rate_limit_exceeded"),
    "bad_key": ApiError(401, "Incorrect API key provided: {key}.", "invalid_api_key"),
    "unknown_model": ApiError(404, "The model `{model}` does not exist.", "model_not_found"),
    "no_credit": ApiError(429, "You exceeded your current quota.", "insufficient_quota"),
    "spend_limit": ApiError(429, "Spend limit reached.", "project_spend_limit_exceeded"),
    "context_overflow": ApiError(
        400, "Your input exceeds the context window of this model.", "context_length_exceeded"
    ),
    "refusal": ApiError(400, "Invalid prompt: flagged under the usage policy.", "invalid_prompt"),
}
_ANTHROPIC = _COMMON | {
    "overloaded": ApiError(529, "Overloaded"),
    "failed": ApiError(529, "Overloaded"),
    "bad_key": ApiError(401, "invalid API key: {key}"),
    "unknown_model": ApiError(404, "model: {model}"),
    "no_credit": ApiError(400, "Your credit balance is too low to access the Anthropic API."),
    "spend_limit": ApiError(429, "Spend limit reached.", "enforced_spend_limit_reached"),
    "context_overflow": ApiError(400, "prompt is too long: more tokens than the maximum"),
    "refusal": ApiError(400, "Output blocked by content filtering policy"),
}
_GEMINI = _COMMON | {
    "rate_limit": ApiError(429, "Quota exceeded.", "GenerateRequestsPerMinutePerProjectPerModel"),
    "bad_key": ApiError(400, "API key not valid: {key}.", "API_KEY_INVALID"),
    "unknown_model": ApiError(404, "models/{model} is not found."),
    "no_credit": ApiError(402, "Your prepayment credits are depleted."),
    "spend_limit": ApiError(429, "Quota exceeded.", "GenerateRequestsPerDayPerProjectPerModel"),
    "context_overflow": ApiError(
        400, "The input token count exceeds the maximum number of tokens allowed."
    ),
    "refusal": ApiError(400, "The prompt was blocked for safety: PROHIBITED_CONTENT."),
}
ERRORS: Mapping[Api, Mapping[str, ApiError]] = {
    "responses": _OPENAI,
    "chat": _OPENAI,
    "messages": _ANTHROPIC,
    "gemini": _GEMINI,
}
_ANTHROPIC_TYPES = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    500: "api_error",
    504: "timeout_error",
    529: "overloaded_error",
}
_GOOGLE_STATUSES = {
    401: "UNAUTHENTICATED",
    402: "RESOURCE_EXHAUSTED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    500: "INTERNAL",
    503: "UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}


def key_of(headers: Mapping[str, str]) -> str:
    bearer = headers.get("authorization", "").removeprefix("Bearer").strip()
    return bearer or headers.get("x-api-key") or headers.get("x-goog-api-key", "")


def error_body(api: Api, error: ApiError, retry_after: float | None = None) -> Json:
    if api == "gemini":
        return {"error": _google_error(error, retry_after)}
    if api == "messages":
        kind = _ANTHROPIC_TYPES.get(error.status, "invalid_request_error")
        details = {"details": {"error_code": error.code}} if error.code else {}
        inner = {"type": kind, "message": error.message, **details}
        return {"type": "error", "error": inner, "request_id": new_id("req_")}
    kind = "server_error" if error.status >= 500 else "invalid_request_error"
    if error.status == 429:
        kind = "insufficient_quota" if error.code == "insufficient_quota" else "rate_limit_error"
    return {
        "error": {"message": error.message, "type": kind, "param": error.param, "code": error.code}
    }


def _google_error(error: ApiError, retry_after: float | None) -> Json:
    details: list[Json] = []
    rpc = "type.googleapis.com/google.rpc."
    if error.code and error.status == 429:
        details.append({"@type": f"{rpc}QuotaFailure", "violations": [{"quotaId": error.code}]})
    elif error.code:
        details.append({"@type": f"{rpc}ErrorInfo", "reason": error.code})
    if retry_after is not None:
        details.append({"@type": f"{rpc}RetryInfo", "retryDelay": f"{retry_after:g}s"})
    status = _GOOGLE_STATUSES.get(error.status, "INVALID_ARGUMENT")
    return {"code": error.status, "message": error.message, "status": status, "details": details}


def refused(fault: Fault, request: Request) -> Response:
    """The response to a request that the model never worked on."""
    if fault.kind in OTHER_SERVERS:
        status, body = OTHER_SERVERS[fault.kind]
        fault = evolve(
            fault, kind="bad_request", status=fault.status or status, body=fault.body or body
        )
    if fault.kind not in ERRORS[request.api]:
        kinds = ", ".join(dict.fromkeys([*ERRORS[request.api], *LOST, *OTHER_SERVERS]))
        raise ValueError(f"Unknown kind of fault {fault.kind!r}. The kinds are {kinds}.")
    error = ERRORS[request.api][fault.kind]
    error = ApiError(
        fault.status or error.status,
        error.message.format(key=key_of(request.headers), model=request.model),
        fault.code or error.code,
    )
    headers = {"location": request.path} if fault.kind == "redirect" else {}
    if fault.retry_after is not None and request.api != "gemini":
        headers["retry-after"] = f"{fault.retry_after:g}"
    response = _in_its_form(fault, error, request)
    return evolve(response, headers={**headers, **fault.headers}, delay=fault.delay)


def _in_its_form(fault: Fault, error: ApiError, request: Request) -> Response:
    if isinstance(fault.body, str):
        return Response(error.status, fault.body.encode(), "text/plain")
    if fault.body is not None:
        return json_response(dict(fault.body), error.status)
    if fault.kind == "bad_gateway":
        return Response(error.status, _PAGE, "text/html")
    if fault.kind == "failed" and request.api == "responses":
        failure = {"status": "failed", "error": {"code": error.code, "message": error.message}}
        return json_response(envelope(request, new_id("resp_")) | failure)
    body = error_body(request.api, error, fault.retry_after)
    if fault.kind == "failed" and request.body.get("stream"):
        return Response(200, event({"type": "ping"}) + event(body), "text/event-stream")
    return json_response(body, error.status)


def lost(fault: Fault, request: Request, whole: Response) -> Response:
    """What reaches the client of a reply that was made, and billed, but not delivered."""
    whole = evolve(whole, delay=fault.delay)
    match fault.kind:
        case "hang" | "drop" as delivery:
            return evolve(whole, delivery=delivery)
        case "garbage":
            return evolve(whole, body=_PAGE, content_type="text/html")
        case "gateway_timeout":
            return refused(fault, request)
        case "oversized":
            return evolve(whole, body=b" " * 50_000_000 + whole.body)
        case "empty":
            return evolve(whole, body=b"{}", content_type="application/json")
    end_of_content = whole.body.find(b"event: message_delta")
    return evolve(whole, body=whole.body[: max(end_of_content, 0) or len(whole.body) // 2])
