"""What each field of a model card may hold, for cards in TOML and in Python alike."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Annotated, Any
from urllib.parse import urlsplit

from contracts._cards.vendors import VENDORS
from contracts._settings import MISPLACED, Rule

# The adapters own these fields. A card that set one could change the conversation, or make a
# request cost more than the worst case that was reserved for it.
_RESERVED_FIELDS = """
    model input messages contents system instructions system_instruction tools tool_choice
    tool_config functions function_call max_tokens max_completion_tokens max_output_tokens n
    best_of candidate_count stream store background previous_response_id conversation
    cached_content continuation_token n_predict max_new_tokens
"""
# The connection sets these, and another value would garble the request.
_FRAMING_HEADERS = (
    "host",
    "content-length",
    "content-type",
    "transfer-encoding",
    "connection",
    "anthropic-version",
)
# These are fields of a request as well as of a card, so they stay possible in [extra].
_ALSO_ON_THE_WIRE = ("vendor", "headers", "json_mode")


def spelling_free(name: str) -> str:
    """A field's name in one spelling: Gemini takes ``topP`` as well as ``top_p``."""
    return name.replace("_", "").lower()


_RESERVED = {spelling_free(name) for name in _RESERVED_FIELDS.split()}


def _is_line(text: str) -> bool:
    return text.isprintable() and bool(text) and text == text.strip()


def is_base_url(value: Any) -> bool:
    if not isinstance(value, str) or not _is_line(value) or " " in value:
        return False
    try:
        url = urlsplit(value)
        has_server = url.hostname is not None and url.port != 0
    except ValueError:
        return False
    # A key in an address would be copied into manifests and error messages.
    may_hold_a_key = "@" in url.netloc or url.query or url.fragment
    return url.scheme in ("http", "https") and has_server and not may_hold_a_key


BASE_URL_FORM = "an http:// or https:// address with no user, password or query"
_VARIABLE_FORM = "the name of an environment variable, in capitals, not the key itself"

Line = Annotated[str, Rule(_is_line, "one line of text with no space at either end")]
Text = Annotated[str, Rule(str.strip, "some text")]
OutputLimit = Annotated[
    int, Rule(lambda tokens: 16 <= tokens <= 10**7, "a whole number of tokens from 16 to 10000000")
]
Tokens = Annotated[
    int, Rule(lambda tokens: 0 <= tokens <= 10**7, "a whole number of tokens from 0 to 10000000")
]
Count = Annotated[int, Rule(lambda count: count >= 1, "a whole number, at least 1")]
Seconds = Annotated[float, Rule(lambda seconds: 0 < seconds < 1e15, "a number above 0")]
Dollars = Annotated[float, Rule(lambda usd: 0 <= usd < 1e15, "a number of US dollars, 0 or more")]
BaseUrl = Annotated[str, Rule(is_base_url, BASE_URL_FORM, may_be_secret=True)]
Variable = Annotated[
    str, Rule(re.compile(r"[A-Z_][A-Z0-9_]*").fullmatch, _VARIABLE_FORM, may_be_secret=True)
]
Headers = Annotated[Mapping[str, Variable], Rule(lambda _: True, "a table", may_be_secret=True)]
ApiVersion = Annotated[str, Rule(re.compile(r"v\d\w*").fullmatch, 'a version such as "v1beta"')]
VendorName = Annotated[str, Rule(VENDORS.__contains__, f"one of {', '.join(VENDORS)}")]


def card_problems(fields: Mapping[str, Any], known: Collection[str]) -> Iterator[str]:
    """The problems that no field's own rule shows. `known` are the names of a card's fields."""
    budget, ceiling = fields.get("output_budget"), fields.get("output_ceiling")
    if type(budget) is int and type(ceiling) is int and 16 <= ceiling < budget:
        yield f"output_ceiling: {ceiling} is below output_budget, {budget}"
    for name in fields.keys() & {"key", "api_key"}:
        yield f"{name}: a card holds no key; name its environment variable in key_variable"
    if isinstance(extra := fields.get("extra"), Mapping):
        yield from _extra_problems(extra, "extra.", known)
    if isinstance(headers := fields.get("headers"), Mapping):
        yield from _header_problems(headers, known)
    if fields.get("tool_choice") and fields.get("contract") == "json":
        yield 'tool_choice: it needs contract = "tool"'
    if fields.get("json_mode") is True:
        if fields.get("api") == "messages":
            yield "json_mode: the Messages API has none"
        elif fields.get("contract") != "json":
            yield 'json_mode: it needs contract = "json"'


def _header_problems(headers: Mapping[str, Any], known: Collection[str]) -> Iterator[str]:
    for name in headers:
        if name in known:
            yield f"headers.{name}: {MISPLACED}"
        elif not re.fullmatch(r"[A-Za-z0-9_-]+", str(name)):
            yield f"headers: {name!r:.60} is no header's name"
        elif str(name).lower() in _FRAMING_HEADERS:
            yield f"headers.{name}: the connection sets this header, so a card cannot"


def _extra_problems(extra: Mapping[str, Any], prefix: str, known: Collection[str]) -> Iterator[str]:
    for name, value in extra.items():
        if name in known and name not in _ALSO_ON_THE_WIRE:
            yield f"{prefix}{name}: {MISPLACED}"
        elif spelling_free(name) in _RESERVED:
            yield f"{prefix}{name}: the conversation sets this request field, so a card cannot"
        elif spelling_free(name) == "generationconfig" and isinstance(value, Mapping):
            yield from _extra_problems(value, f"{prefix}{name}.", known)
        elif name == "provider" and isinstance(value, Mapping) and not _has_sound_ceiling(value):
            yield f"{prefix}provider.max_price: expected a table of prices, each 0 or more"
        else:
            try:
                json.dumps(value, allow_nan=False)
            except (TypeError, ValueError, RecursionError):
                yield f"{prefix}{name}: cannot be sent as JSON (a date, nan or inf?)"


def _has_sound_ceiling(routing: Mapping[str, Any]) -> bool:
    try:
        return all(0 <= float(price) < 1e15 for price in routing.get("max_price", {}).values())
    except (AttributeError, TypeError, ValueError, OverflowError):
        return False
