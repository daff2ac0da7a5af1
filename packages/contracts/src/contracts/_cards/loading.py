"""From what a user types (a built-in name, ``vendor/model`` or a TOML file) to a card."""

import os
import re
import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from contracts._cards.card import DEFAULT_OUTPUT_BUDGET, ModelCard, Prices
from contracts._cards.catalogue import builtin_cards, vendor_fields
from contracts._cards.rules import card_problems, refuse
from contracts._cards.vendors import VENDORS
from contracts._errors import CardError

_MAX_CARD_BYTES = 1_000_000


def load_card(model: str | os.PathLike[str]) -> ModelCard:
    """The card of a built-in name or provider's id, of ``vendor/model``, or in a TOML file."""
    given = os.fspath(model)
    typed = given.strip().lower()
    cards = builtin_cards()
    for card in cards:
        # A router's id starts with a maker's name, and that is the way to name the maker's own.
        if typed == card.name or (typed == card.model_id and "/" not in typed):
            return card
    path = Path(os.path.expanduser(given))  # noqa: PTH111 (Path.expanduser raises on "~x")
    if path.is_file() or path.suffix.lower() == ".toml":
        return _card_from_toml(path)
    vendor, _, model_id = typed.partition("/")
    if vendor in VENDORS and model_id:
        return ModelCard(**vendor_fields(vendor, model_id))
    near = get_close_matches(typed, [card.name for card in cards])
    raise CardError(
        f"Unknown model {given!r}. "
        + (f"Did you mean {' or '.join(near)}? " if near else "")
        + f"Give a built-in name ({cards[0].name}, {cards[1].name} and others), vendor/model for "
        f"one of {', '.join(VENDORS)}, or the path of a TOML card."
    )


def _card_from_toml(path: Path) -> ModelCard:
    problems: list[str] = []
    fields = _respelled(_read_toml(path), "", problems)
    if isinstance(fields.get("prices"), dict):
        fields["prices"] = _respelled(fields["prices"], "prices.", problems)
    for name in ("api", "contract", "max_tokens_field", "vendor"):
        if isinstance(fields.get(name), str):
            fields[name] = fields[name].strip().lower()
    if "name" not in fields and "model_id" not in fields:
        problems.append("name: missing; give name, model_id or both")
    fields = _completed(fields)
    refuse(f"The card {path}", [*problems, *card_problems(fields)])
    if "prices" in fields:
        fields["prices"] = Prices(**fields["prices"])
    return ModelCard(**fields)


def _completed(written: dict[str, Any]) -> dict[str, Any]:
    """A card that names a vendor starts from what ``vendor/model`` would give."""
    vendor, model_id = written.get("vendor"), written.get("model_id", written.get("name"))
    fields: dict[str, Any] = {} if model_id is None else {"name": model_id}
    if isinstance(vendor, str) and vendor in VENDORS and isinstance(model_id, str):
        fields = vendor_fields(vendor, model_id)
    fields |= written
    budget, ceiling = (
        fields.get("output_budget", DEFAULT_OUTPUT_BUDGET),
        fields.get("output_ceiling"),
    )
    if "output_budget" not in written and type(ceiling) is int:
        fields["output_budget"] = max(16, min(ceiling, budget))
    return fields


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > _MAX_CARD_BYTES:
            raise CardError(f"The card {path} is larger than the limit of 1 MB.")
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise CardError(f"Cannot read the card {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise CardError(f"The card {path} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise CardError(f"The card {path} is not valid TOML: {error}.") from None


def _respelled(table: Mapping[str, Any], prefix: str, problems: list[str]) -> dict[str, Any]:
    """The table with ``Base-URL`` and the like as ``base_url``."""
    fields: dict[str, Any] = {}
    for written, value in table.items():
        name = re.sub(r"[-\s]+", "_", written.strip().lower())
        if name in fields:
            problems.append(f"{prefix}{name}: given twice")
        fields[name] = value
    return fields
