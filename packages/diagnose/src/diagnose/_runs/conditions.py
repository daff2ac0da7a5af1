"""The conditions of a run: whatever could have changed its answers, as flat names and values."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import urlsplit

# These settle the bill or the waiting, and never the reply. Any other field of a card counts, so
# that a new one cannot pool unlike runs by being overlooked here.
_INCIDENTAL = {
    "name",
    "timeout_seconds",
    "key_variable",
    "prices",
    "store",
    "caching",
    "max_tokens_field",
    "vendor",
    "headers",
    "reasoning_allowance",
    "request_fee_usd",
}
# An arm's definition repeats these from elsewhere in the manifest.
_REPEATED = ("name", "label_ending", "tools", "turns")
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
# 2026-01-31, 20260131, 01-31, 0131 or 001, as vendors date or number their snapshots.
_SNAPSHOT = re.compile(r"[-@](20\d\d-?\d\d-?\d\d|[01]\d-?[0-3]\d|00\d)$")
# An alias, or the way that a router chooses among its servers.
_ALIAS = re.compile(r"[:-]latest$|:(free|nitro|floor)$")


def conditions_of(manifest: Mapping[str, Any], served: Iterable[str]) -> dict[str, Any]:
    """A condition that is unset, empty or false is left out, as it is in an older manifest."""
    card = {k: v for k, v in (manifest.get("card") or {}).items() if k not in _INCIDENTAL}
    address = urlsplit(card.get("base_url") or "")
    if address.hostname in _LOOPBACK:
        # A local server takes whatever port is free.
        card["base_url"] = "localhost"
    arm = manifest.get("arm_definition") or {}
    found = {
        **dict(_flat(card)),
        **(manifest.get("limits") or {}),
        **{name: value for name, value in arm.items() if name not in _REPEATED},
        "tools": manifest.get("tools"),
        "engine": manifest.get("engine_fingerprint"),
        "prompt_source": manifest.get("prompt_source"),
        "served": " and ".join(sorted(set(map(undated, served)))),
    }
    # A zero is a setting, as in `extra.temperature`, and so is false inside `extra`.
    return {
        name: value
        for name, value in found.items()
        if value not in (None, "", [], {}) and (value is not False or "." in name)
    }


def undated(model: str) -> str:
    """A served model's name without its vendor or the date of its snapshot."""
    name = _ALIAS.sub("", model.casefold().rpartition("/")[2])
    return _SNAPSHOT.sub("", name).replace(".", "-")


def _flat(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
