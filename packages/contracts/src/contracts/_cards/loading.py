"""From what a user types (a built-in name, ``vendor/model`` or a TOML file) to a card."""

import os
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from attrs import fields_dict

from contracts._cards.card import DEFAULT_OUTPUT_BUDGET, ModelCard
from contracts._cards.catalogue import builtin_cards, find_models, vendor_fields
from contracts._cards.rules import card_problems
from contracts._cards.vendors import VENDORS
from contracts._errors import CardError
from contracts._settings import read_settings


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
        return read_settings(
            path, ModelCard, subject="The card", error=CardError, complete=_completed, check=_check
        )
    vendor, _, model_id = typed.partition("/")
    if vendor in VENDORS and model_id:
        return ModelCard(**vendor_fields(vendor, model_id))
    near = get_close_matches(typed, [card.name for card in cards])
    hint = f"Did you mean {' or '.join(near)}? " if near else ""
    raise CardError(
        f"Unknown model {given!r}. {hint}"
        f"Give a built-in name ({cards[0].name}, {cards[1].name} and others), vendor/model for "
        f"one of {', '.join(VENDORS)}, or the path of a TOML card."
    )


def cards_for(typed: str) -> dict[str, ModelCard]:
    """The card that `load_card` gives, or else those that `find_models` finds, each by its name."""
    try:
        card = load_card(typed)
    except CardError:
        is_file = typed.lower().endswith(".toml") or Path(typed).is_file()
        if is_file or not (found := find_models(typed)):
            raise
        return found
    is_by_vendor = "/" in typed and not Path(typed).expanduser().is_file()
    return {typed if is_by_vendor and card not in builtin_cards() else card.name: card}


def _check(fields: dict[str, Any]) -> Iterator[str]:
    if "name" not in fields:
        yield "name: missing; give name, model_id or both"
    yield from card_problems(fields, known=fields_dict(ModelCard))


def _completed(written: dict[str, Any]) -> dict[str, Any]:
    """The file's fields with their defaults, which are its vendor's if it names one."""
    for name in ("api", "contract", "tool_choice", "vendor"):
        if isinstance(written.get(name), str):
            written[name] = written[name].strip().lower()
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
