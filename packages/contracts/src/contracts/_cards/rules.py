"""What each field of a model card may hold, for cards in TOML and in Python alike."""

import json
import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from difflib import get_close_matches
from typing import Any
from urllib.parse import urlsplit

from contracts._cards.vendors import VENDORS
from contracts._errors import CardError

Rule = tuple[Callable[[Any], bool], str]

# The adapters own these fields. A card that set one could change the conversation, or make a
# request cost more than the worst case that was reserved for it.
_RESERVED_FIELDS = """
    model input messages contents system instructions system_instruction tools tool_choice
    tool_config functions function_call max_tokens max_completion_tokens max_output_tokens n
    best_of candidate_count stream store background previous_response_id conversation
    cached_content continuation_token
"""


def spelling_free(name: str) -> str:
    """Gemini takes both ``maxOutputTokens`` and ``max_output_tokens``."""
    return name.replace("_", "").lower()


_RESERVED = {spelling_free(name) for name in _RESERVED_FIELDS.split()}


def _is_line(value: Any) -> bool:
    return isinstance(value, str) and value.isprintable() and bool(value) and value == value.strip()


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < math.inf


def _is_token_count(value: Any) -> bool:
    return type(value) is int and 16 <= value <= 10_000_000


def is_base_url(value: Any) -> bool:
    if not _is_line(value) or " " in value:
        return False
    try:
        url = urlsplit(value)
        has_server = url.hostname is not None and url.port != 0
    except ValueError:
        return False
    # A key in an address would be copied into manifests and error messages.
    may_hold_a_key = "@" in url.netloc or url.query or url.fragment
    return url.scheme in ("http", "https") and has_server and not may_hold_a_key


def _one_of(*choices: str) -> Rule:
    return (lambda value: value in choices), "one of " + ", ".join(f'"{c}"' for c in choices)


def _matching(pattern: str, expected: str) -> Rule:
    return (lambda value: isinstance(value, str) and bool(re.fullmatch(pattern, value))), expected


BASE_URL_FORM = "an http:// or https:// address with no user, password or query"
_LINE: Rule = (_is_line, "one line of text with no space at either end")
_TOKENS: Rule = (_is_token_count, "a whole number of tokens from 16 to 10000000")
_SWITCH: Rule = (lambda value: isinstance(value, bool), "true or false, without quotes")
_TABLE: Rule = (lambda value: isinstance(value, Mapping), "a table")
_PRICE: Rule = (_is_number, "a number of US dollars per million tokens, 0 or more")

_VARIABLE = _matching(
    r"[A-Z_][A-Z0-9_]*", "the name of an environment variable, in capitals, not the key itself"
)
# The connection sets these, and another value would garble the request.
_FRAMING_HEADERS = (
    "host",
    "content-length",
    "content-type",
    "transfer-encoding",
    "connection",
    "anthropic-version",
)

_CARD_RULES: dict[str, Rule] = {
    "name": _LINE,
    "api": _one_of("responses", "chat", "messages", "gemini"),
    "model_id": _LINE,
    "contract": _one_of("tool", "json"),
    "output_budget": _TOKENS,
    "output_ceiling": _TOKENS,
    "timeout_seconds": (lambda value: _is_number(value) and value > 0, "a number above 0"),
    "base_url": (is_base_url, BASE_URL_FORM),
    "key_variable": _VARIABLE,
    "system": (lambda value: isinstance(value, str) and bool(value.strip()), "some text"),
    "extra": _TABLE,
    "prices": _TABLE,
    "store": _SWITCH,
    "caching": _SWITCH,
    "max_tokens_field": _one_of("max_completion_tokens", "max_tokens"),
    "api_version": _matching(r"v\d\w*", 'a version such as "v1beta"'),
    "vendor": _one_of(*VENDORS),
    "headers": _TABLE,
    "json_mode": _SWITCH,
    "reasoning_allowance": (
        lambda value: type(value) is int and 0 <= value <= 10_000_000,
        "a whole number of tokens from 0 to 10000000",
    ),
    "request_fee_usd": (_is_number, "a number of US dollars, 0 or more"),
}
_PRICE_RULES = dict.fromkeys(("input", "output", "cache_read", "cache_write"), _PRICE)
_ALSO_ON_THE_WIRE = ("vendor", "headers", "json_mode")
_MAY_HOLD_A_KEY = ("base_url", "key_variable", "headers")


def card_problems(fields: Mapping[str, Any]) -> Iterator[str]:
    """Every problem of a card's fields, each as ``path: what is wrong``."""
    yield from _table_problems(fields, _CARD_RULES, required=("api",), prefix="")
    budget, ceiling = fields.get("output_budget", 0), fields.get("output_ceiling", 0)
    if _is_token_count(budget) and _is_token_count(ceiling) and ceiling < budget:
        yield f"output_ceiling: {ceiling} is below output_budget, {budget}"
    if isinstance(prices := fields.get("prices"), Mapping):
        yield from price_problems(prices)
    if isinstance(extra := fields.get("extra"), Mapping):
        yield from _extra_problems(extra, "extra.")
    if isinstance(headers := fields.get("headers"), Mapping):
        yield from _header_problems(headers)
    if fields.get("json_mode") is True:
        if fields.get("api") == "messages":
            yield "json_mode: the Messages API has none"
        elif fields.get("contract") != "json":
            yield 'json_mode: it needs contract = "json"'


def price_problems(prices: Mapping[str, Any]) -> Iterator[str]:
    return _table_problems(prices, _PRICE_RULES, required=("input", "output"), prefix="prices.")


def refuse(subject: str, problems: list[str]) -> None:
    if problems:
        raise CardError("\n  ".join([f"{subject} cannot be used:", *problems]))


def _header_problems(headers: Mapping[str, Any]) -> Iterator[str]:
    for name, variable in headers.items():
        if name in _CARD_RULES:
            yield f"headers.{name}: {_advice_on_unknown(name, ())}"
        elif not re.fullmatch(r"[A-Za-z0-9_-]+", str(name)):
            yield f"headers: {name!r:.60} is no header's name"
        elif str(name).lower() in _FRAMING_HEADERS:
            yield f"headers.{name}: the connection sets this header, so a card cannot"
        elif not _VARIABLE[0](variable):
            yield f"headers.{name}: expected {_VARIABLE[1]}"


def _table_problems(
    table: Mapping[str, Any], rules: Mapping[str, Rule], *, required: Collection[str], prefix: str
) -> Iterator[str]:
    for name in required:
        if name not in table:
            yield f"{prefix}{name}: missing; expected {rules[name][1]}"
    for name, value in table.items():
        if name not in rules:
            yield f"{prefix}{name}: {_advice_on_unknown(name, rules)}"
        elif not rules[name][0](value):
            found = "" if name in _MAY_HOLD_A_KEY else f", found {value!r:.60}"
            yield f"{prefix}{name}: expected {rules[name][1]}{found}"


def _advice_on_unknown(name: str, known: Collection[str]) -> str:
    if name in _CARD_RULES:
        return "a field of the card itself; move it above the first [table]"
    if name in ("key", "api_key"):
        return "a card holds no key; name its environment variable in key_variable"
    near = [field for field in known if name in field.split("_")] or get_close_matches(name, known)
    if near:
        return f"unknown field; did you mean {' or '.join(near)}?"
    return f"unknown field; the fields are {', '.join(known)}"


def _extra_problems(extra: Mapping[str, Any], prefix: str) -> Iterator[str]:
    for name, value in extra.items():
        # A field that is on the wire as well as on the card has to stay possible in [extra].
        if name in _CARD_RULES and name not in _ALSO_ON_THE_WIRE:
            yield f"{prefix}{name}: {_advice_on_unknown(name, ())}"
        elif spelling_free(name) in _RESERVED:
            yield f"{prefix}{name}: the conversation sets this request field, so a card cannot"
        elif spelling_free(name) == "generationconfig" and isinstance(value, Mapping):
            yield from _extra_problems(value, f"{prefix}{name}.")
        else:
            try:
                json.dumps(value, allow_nan=False)
            except (TypeError, ValueError):
                yield f"{prefix}{name}: cannot be sent as JSON (a date, nan or inf?)"
