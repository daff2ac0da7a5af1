"""What went wrong with a request, whichever provider says it, and what to do about it."""

import random
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from typing import Any, Literal

from attrs import frozen

from contracts._conversation.tasks import Limits

FaultKind = Literal[
    "rate_limit",
    "unavailable",
    "lost",
    "refused",
    "context_overflow",
    "expired",
    "rejected",
    "bad_key",
    "no_credit",
    "unknown_model",
    "cannot_chain",
]

LONGEST_WAIT_SECONDS = 900

_STOPS: dict[FaultKind, str] = {
    "bad_key": "The provider refused the key.",
    "no_credit": "The account is out of credit or quota.",
    "unknown_model": "The provider does not know this model, or the base URL is wrong.",
    "cannot_chain": "The server cannot chain responses: use a card with store = false.",
}

# Searched for in the whole error, codes and prose alike, because every provider and compatible
# server puts its reason in a different field. The first match wins.
_NO_CREDIT = (
    r"insufficient_quota|credit_balance_exhausted|usage_limit_exceeded|spend_limit_"
    r"|billing_error|billing_hard_limit|pup_limited_disabled"
)
_SIGNS_IN_A_429 = re.compile(rf"{_NO_CREDIT}|quota_?id\W+[\w-]*perday")
_SIGNS: dict[FaultKind, str] = {
    "expired": r"previous_response_not_found|previous response with id .* not found",
    "cannot_chain": r"previous_response_id|zero data retention",
    "bad_key": r"api_key_invalid|api key not valid|api key expired|invalid_api_key",
    "no_credit": rf"{_NO_CREDIT}|credit balance|usage limits?\b|failed_precondition",
    "unknown_model": r"model_not_found",
    "context_overflow": (
        r"context_length_exceeded|exceed_context_size|prompt is too long|maximum context length"
        r"|exceeds? (the )?(available )?context|input token count.* exceeds"
    ),
    "refused": (
        r"invalid_prompt|\w_policy\b|policy_violation|content[_ ]filter|prohibited_content"
    ),
}
_KINDS_BY_STATUS: dict[int, FaultKind] = {
    401: "bad_key",
    402: "no_credit",
    403: "bad_key",
    408: "unavailable",
}


@frozen
class RequestFault:
    """A request that brought no reply. Only a ``lost`` one may be billed without saying so."""

    kind: FaultKind
    message: str
    retry_after: float | None = None

    @property
    def stop(self) -> str | None:
        """Why no other request can succeed either, if that is so."""
        return f"{_STOPS[self.kind]} {self.message}" if self.kind in _STOPS else None


def classify(status: int, error: Any) -> FaultKind:
    """`error` is the body's error object or, failing that, its text."""
    text = str(error).lower()
    if status == 429:
        return "no_credit" if _SIGNS_IN_A_429.search(text) else "rate_limit"
    if status >= 500:
        return "unavailable"
    if status in _KINDS_BY_STATUS:
        return _KINDS_BY_STATUS[status]
    if isinstance(error, dict):
        # The name of a refused parameter, such as "cache_policy", is no reason.
        reasons = {k: v for k, v in error.items() if k != "param" or v == "previous_response_id"}
        text = re.sub(r"parameter:? \S+", "", str(reasons).lower())
    for kind, signs in _SIGNS.items():
        if re.search(signs, text):
            return kind
    if status == 200:
        return _classify_failure_in_a_reply(text)
    return "unknown_model" if status == 404 else "rejected"


def _classify_failure_in_a_reply(text: str) -> FaultKind:
    if re.search(r"rate.limit|slow_down|'code': 429", text):
        return "rate_limit"
    return "rejected" if re.search(r"invalid_|'code': 4\d\d", text) else "unavailable"


def retry_after(headers: Mapping[str, str], error: Any) -> float | None:
    """The seconds that the provider asks for: in a header or, as Gemini does, in the error."""
    delay = re.search(r"retry_?delay\W+([\d.]+)s", str(error).lower())
    named = headers.get("retry-after", "")
    for text, unit in ((headers.get("retry-after-ms"), 0.001), (named, 1), (delay and delay[1], 1)):
        if text and re.fullmatch(r"\d+(\.\d+)?", text.strip()):
            return float(text) * unit
    with suppress(ValueError, TypeError, OverflowError):
        return max(0.0, (parsedate_to_datetime(named) - datetime.now(UTC)).total_seconds())
    return None


class Next(Enum):
    RETRY = auto()
    START_AGAIN = auto()
    END_TASK = auto()
    STOP_RUN = auto()


@frozen
class Decision:
    next: Next
    message: str
    wait_seconds: float = 0.0


def decide(
    fault: RequestFault, limits: Limits, *, tries: int, may_start_again: bool, rejected_before: bool
) -> Decision:
    """The one place that chooses between trying again, ending the task and stopping the run.

    `tries` counts this failure. `rejected_before` says that an earlier start had this very request
    rejected too, so that the fault lies in the conversation's history and only a new one can help.
    """
    if fault.stop:
        return Decision(Next.STOP_RUN, fault.stop)
    if fault.kind in ("rate_limit", "unavailable", "lost"):
        return _retry(fault, limits, tries)
    dead_end = fault.kind == "expired" or (fault.kind == "rejected" and rejected_before)
    if dead_end and may_start_again:
        return Decision(Next.START_AGAIN, fault.message)
    if fault.kind == "expired":
        advice = "If the server stores no responses, use a card with store = false."
        return Decision(Next.END_TASK, f"{fault.message} {advice}")
    return Decision(Next.END_TASK, fault.message)


def _retry(fault: RequestFault, limits: Limits, tries: int) -> Decision:
    wait = fault.retry_after
    if wait is not None and wait > LONGEST_WAIT_SECONDS:
        reason = f"The provider asks for a wait of {wait / 60:.0f} minutes. {fault.message}"
        return Decision(Next.STOP_RUN, reason)
    if tries >= limits.tries:
        return Decision(Next.END_TASK, f"{fault.message} (try {tries} of {limits.tries})")
    if wait is None:
        wait = min(limits.backoff_seconds * 4 ** min(tries - 1, 10), LONGEST_WAIT_SECONDS)
    # Requests that failed together should not come back together.
    return Decision(Next.RETRY, fault.message, wait * random.uniform(1, 1.25))
