"""What went wrong with a request, whichever provider says it, and what to do about it."""

import random
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, Literal, Self

from attrs import frozen

from contracts._conversation.tasks import Limits
from contracts._providers.json_values import as_text, dig, json_or_text, objects, texts
from contracts._providers.signs import ADVICE, SIGNS, Meaning
from contracts._providers.signs import FaultKind as FaultKind

LONGEST_WAIT_SECONDS = 900
# A server's own words come first. What follows may quote the request, and so say anything.
_WORDS_READ = 600
# A gateway that fails sooner than this is taken never to have reached the model.
_SECONDS_TO_REACH_A_MODEL = 10
_UNSHOWN = ("param", "failed_generation")
_PASSED_ON_WAIT = ("error", "metadata", "headers", "Retry-After")

_STOPS: dict[FaultKind, str] = {
    "bad_key": "The provider refused the key.",
    "no_credit": "The account is out of credit or quota.",
    "account_blocked": "The provider has blocked the account.",
    "unknown_model": "The provider does not know this model, or the base URL is wrong.",
    "cannot_chain": "The server cannot chain responses: use a card with store = false.",
    "too_dear": (
        "No provider serves the model at the price that the budget counts on. Give the card "
        "[prices] that are high enough, or provider.max_price under [extra]."
    ),
    "wrong_region": "The provider does not serve the place that the request came from.",
    "unasked_search": (
        "The server searched the web although no search was offered, so this is not the condition "
        "that was named. Turn its search off: on OpenRouter, in the account's plugin settings or "
        'with plugins = [{ id = "web", enabled = false }] under the card\'s [extra].'
    ),
    "card_too_large": "The request is too large for this server.",
}
_KINDS_BY_STATUS: dict[int, FaultKind] = {
    401: "bad_key",
    402: "no_credit",
    403: "bad_key",
    404: "unknown_model",
    409: "unavailable",
    429: "rate_limit",
    # Groq's flex tier has no room.
    498: "unavailable",
    # A gateway stopped waiting, and the model behind it may go on and be billed.
    **dict.fromkeys((408, 499, 504, 520, 522, 524, 598, 599), "lost"),
}


@frozen
class RequestFault:
    """A request that brought no reply. Only a ``lost`` one may be billed without saying so."""

    kind: FaultKind
    message: str
    retry_after: float | None = None
    # What more is known of a body that came.
    form: Literal["unreadable", "unparsed_call"] | None = None
    # What the server's x-should-retry header says, if it sent one.
    should_retry: bool | None = None

    @property
    def stop(self) -> str | None:
        """Why no other request can succeed either, if that is so."""
        return f"{_STOPS[self.kind]} {self.message}" if self.kind in _STOPS else None


@frozen
class Complaint:
    """An error's status, codes and words, from wherever its server puts them."""

    status: int
    codes: tuple[str, ...]
    words: str
    # What is matched but not shown: the parameter and quotas named, and Groq's failed output.
    names: str

    @classmethod
    def of(cls, status: int, body: Any) -> Self:
        layers = list(_layers(body))
        codes = [code for layer in layers for code in _codes(layer)]
        if status == 200:
            # An error within a reply carries the status that it would have had.
            status = next((int(code) for code in codes if re.fullmatch(r"[45]\d\d", code)), 200)
        said = (layer.get(name) for layer in layers for name in ("message", "error", "detail"))
        words = " ".join(dict.fromkeys(text for each in said for text in texts(each)))
        quotas = (q.get("quotaId") for layer in layers for q in objects(layer.get("violations")))
        names = texts([*(layer.get(name) for layer in layers for name in _UNSHOWN), *quotas])
        return cls(status, tuple(codes), words or as_text(body), " ".join(names))

    @property
    def advice(self) -> str:
        """What to change on the card, if the server names a field that a card decides."""
        named = (text for name, text in ADVICE.items() if name in f"{self.words} {self.names}")
        return next(named, "")

    def __str__(self) -> str:
        named = [code for code in self.codes if not re.fullmatch(r"\d{3}", code)][:1]
        label = " ".join(
            [f"HTTP {self.status}", *(code for code in named if code not in self.words)]
        )
        return f"{label}: {self.words}"


def _layers(error: Any, depth: int = 0) -> Iterator[dict[str, Any]]:
    """The objects that can hold a reason, the most particular first."""
    if isinstance(error, str) and depth:
        # A router quotes the error of the server behind it.
        error = json_or_text(error)
    for layer in objects(error if isinstance(error, list) else [error]) if depth < 6 else ():
        for name in ("error", "details", "detail", "metadata", "innererror"):
            yield from _layers(layer.get(name), depth + 1)
        if raw := layer.get("raw"):
            yield from list(_layers(raw, depth + 1)) or [{"message": raw}]
        yield layer


def _codes(layer: Mapping[str, Any]) -> Iterator[str]:
    for name in ("error_code", "reason", "error_type", "code", "status", "type"):
        if type(code := layer.get(name)) in (str, int) and code not in ("", "error", "failed"):
            yield str(code)


def classify(complaint: Complaint, seconds: float = 0.0) -> Meaning:
    """What the error means, given the `seconds` that the server took to send it."""
    status, codes = complaint.status, {code.lower() for code in complaint.codes}
    words = f"{complaint.words[:_WORDS_READ]} | {complaint.names[:_WORDS_READ]}"
    if sign := next((sign for sign in SIGNS if sign.fits(status, codes, words)), None):
        return sign.meaning
    if status in _KINDS_BY_STATUS:
        return _KINDS_BY_STATUS[status]
    if status in (502, 503) and seconds > _SECONDS_TO_REACH_A_MODEL:
        return "lost"
    if status >= 500:
        return "unavailable"
    is_invalid = any(code.startswith("invalid_") for code in codes)
    return "unavailable" if status == 200 and not is_invalid else "rejected"


def retry_after(headers: Mapping[str, str], error: Any) -> float | None:
    """The seconds that the provider asks for: in a header or, as Gemini does, in the error."""
    delay = re.search(r"retry_?delay\W+([\d.]+)s", str(error).lower())
    named = headers.get("retry-after") or str(dig(error, *_PASSED_ON_WAIT) or "")
    for text, unit in ((headers.get("retry-after-ms"), 0.001), (named, 1), (delay and delay[1], 1)):
        if text and re.fullmatch(r"\d+(\.\d+)?", text.strip()):
            return float(text) * unit
    with suppress(ValueError, TypeError, OverflowError):
        return max(0.0, (parsedate_to_datetime(named) - datetime.now(UTC)).total_seconds())
    return None


@frozen
class Decision:
    next: Literal["retry", "start_again", "end_task", "stop_run"]
    message: str
    wait_seconds: float = 0.0


def decide(
    fault: RequestFault, limits: Limits, *, tries: int, may_start_again: bool, rejected_before: bool
) -> Decision:
    """Choose between trying again, ending the task and stopping the run.

    `tries` counts this failure. `rejected_before` says that an earlier start had this very request
    rejected too, so that the fault lies in the conversation's history and only a new one can help.
    """
    if fault.stop:
        return Decision("stop_run", fault.stop)
    is_passing = fault.kind in ("rate_limit", "unavailable", "lost")
    is_advised = fault.kind == "rejected" and fault.should_retry
    if is_advised or (is_passing and fault.should_retry is not False):
        return _retry(fault, limits, tries)
    dead_end = fault.kind == "expired" or (fault.kind == "rejected" and rejected_before)
    if dead_end and may_start_again:
        return Decision("start_again", fault.message)
    if fault.kind == "expired":
        advice = "If the server stores no responses, use a card with store = false."
        return Decision("end_task", f"{fault.message} {advice}")
    return Decision("end_task", fault.message)


def _retry(fault: RequestFault, limits: Limits, tries: int) -> Decision:
    wait = fault.retry_after
    if wait is not None and wait > LONGEST_WAIT_SECONDS:
        reason = f"The provider asks for a wait of {wait / 60:.0f} minutes. {fault.message}"
        return Decision("stop_run", reason)
    if tries >= limits.tries:
        return Decision("end_task", f"{fault.message} (try {tries} of {limits.tries})")
    if wait is None:
        wait = min(limits.backoff_seconds * 4 ** min(tries - 1, 10), LONGEST_WAIT_SECONDS)
    # Requests that failed together should not come back together.
    return Decision("retry", fault.message, wait * random.uniform(1, 1.25))
