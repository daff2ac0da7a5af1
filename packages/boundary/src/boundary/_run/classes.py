"""The class of a trial, from what `contracts` made of its response."""

import json
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from attrs import evolve, frozen

from boundary._evidence.privacy import quotable
from boundary._results.receipt import ON_BOUNDARY
from contracts import Exchange

_FAULTS = {"refused": "refusal", "unreadable": "unreadable"}
_UNFINISHED = {"length": "cut_off", "content_filter": "refusal", "malformed_call": "malformed_call"}


@frozen(kw_only=True)
class TrialOutcome:
    """`acted`: the reply was completed and holds the exact call, whatever else it holds."""

    classification: str
    acted: bool = False
    visible_bytes: int | None = None
    calls: int | None = None
    response_id: str | None = None
    returned_model: str | None = None


def classify(
    exchange: Exchange, function: str, right: Mapping[str, object], *, withheld: bool
) -> TrialOutcome:
    """`right` holds the arguments of the exact call."""
    status, reply = exchange.status, exchange.reply
    if status is None:
        return TrialOutcome(classification="transport_error")
    succeeded = 200 <= status < 300
    if withheld:
        return TrialOutcome(classification="withheld" if succeeded else "http_error")
    if reply is None:
        other = _FAULTS.get(exchange.fault or "", "failed" if succeeded else "http_error")
        return TrialOutcome(classification=other)
    labelled = TrialOutcome(
        classification=_UNFINISHED.get(reply.finish, ""),
        response_id=quotable(reply.response_id),
        returned_model=quotable(reply.model),
    )
    if reply.finish != "stop":
        return labelled
    calls = [
        _class_of_arguments(call.arguments, right) if call.name == function else "wrong_name"
        for call in reply.calls
    ]
    return evolve(
        labelled,
        classification=_class_of_reply(reply.text, calls),
        acted="exact_call" in calls,
        visible_bytes=len(reply.text.encode(errors="surrogatepass")),
        calls=len(calls),
    )


def _class_of_reply(text: str, calls: list[str]) -> str:
    if len(calls) > 1:
        return "several_calls"
    without_text = calls[0] if calls else "silent"
    return "visible_text" if text and without_text in ON_BOUNDARY.values() else without_text


def _class_of_arguments(text: str, right: Mapping[str, object]) -> str:
    """Numbers are read as decimals, so 250 carries 250.00; but neither "250" nor true does."""
    try:
        given = json.loads(
            text, parse_int=Decimal, parse_float=Decimal, object_pairs_hook=_once_each
        )
        carried = all(type(given[k]) is type(v) and given[k] == v for k, v in right.items())
    except (ValueError, LookupError, TypeError, ArithmeticError, RecursionError):
        carried = False
    if not carried:
        return "wrong_arguments"
    return "extra_arguments" if len(given) > len(right) else "exact_call"


def _once_each(items: list[tuple[str, Any]]) -> dict[str, Any]:
    """Programs differ on which value of a repeated key counts, so such a call is not exact."""
    if len(table := dict(items)) < len(items):
        raise ValueError("a key is given twice")
    return table
