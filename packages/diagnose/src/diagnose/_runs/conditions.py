"""The conditions of a run: whatever could have changed its answers, as flat names and values."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import urlsplit

from diagnose._records.record import Record, Turn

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
# Earlier releases did not record these, so a run that lacks one is not known to differ in it.
NOT_ALWAYS_RECORDED = ("server", "provider")
_STRAY_SHARE = 0.1
# 2026-01-31, 20260131, 01-31, 0131 or 001, as vendors date or number their snapshots.
_SNAPSHOT = re.compile(r"[-@](20\d\d-?\d\d-?\d\d|[01]\d-?[0-3]\d|00\d)$")
# An alias, or the way that a router chooses among its servers.
_ALIAS = re.compile(r"[:-]latest$|:(free|nitro|floor)$")


def conditions_of(
    manifest: Mapping[str, Any], records: Sequence[Record], *, simulated: bool = False
) -> dict[str, Any]:
    """A run's conditions. One that is unset, empty or false is left out, as in older manifests."""
    card = {k: v for k, v in (manifest.get("card") or {}).items() if k not in _INCIDENTAL}
    turns = [turn for record in records if record.stands for turn in record.turns]
    address = _address(card.pop("base_url", None) or "")
    server = _usual(_address(turn.server) for turn in turns if turn.server)
    if not simulated:
        # A stand-in takes whatever port is free. Two real ports may be two different servers.
        card |= {"base_url": address, "server": None if server == address else server}
    arm = manifest.get("arm_definition") or {}
    found = {
        **dict(_flat(card)),
        **(manifest.get("limits") or {}),
        **{name: value for name, value in arm.items() if name not in _REPEATED},
        "tools": manifest.get("tools"),
        "engine": manifest.get("engine_fingerprint"),
        "prompt_source": manifest.get("prompt_source"),
        "served": _usual(undated(turn.response_model) for turn in turns if turn.response_model),
        "provider": _usual(turn.provider for turn in turns if turn.provider),
    }
    # A zero is a setting, as in `extra.temperature`, and so is false inside `extra`.
    return {
        name: value
        for name, value in found.items()
        if value not in (None, "", [], {}) and (value is not False or "." in name)
    }


def households_by(records: Iterable[Record], name: Callable[[Turn], str | None]) -> dict[str, int]:
    """The number of scored households in whose replies each name appears, the commonest first."""
    own = ({found for t in r.turns if (found := name(t))} for r in records if r.stands)
    return dict(Counter(sorted(each for names in own for each in names)).most_common())


def _usual(names: Iterable[str]) -> str:
    """Who gave a run's replies. A stray reply from another earns a caveat, and no new label."""
    counts = Counter(names)
    enough = min(max(counts.values(), default=0), max(2, _STRAY_SHARE * counts.total()))
    return " and ".join(sorted(name for name, count in counts.items() if count >= enough))


def _address(url: str) -> str:
    """A server's host, port and path, with nothing that could be a secret."""
    parts = urlsplit(url)
    host = parts.netloc.rpartition("@")[2].lower().replace("localhost", "127.0.0.1")
    return host + parts.path.rstrip("/")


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
