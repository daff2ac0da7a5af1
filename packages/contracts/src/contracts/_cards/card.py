"""Model cards: everything that differs between models, as data."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from attrs import Factory, asdict, field, frozen

from contracts._cards.rules import card_problems
from contracts._errors import CardError

Api = Literal["responses", "chat", "messages", "gemini"]
Contract = Literal["tool", "json"]

_MAX_CARD_BYTES = 1_000_000
_DEFAULT_OUTPUT_BUDGET = 16_384


@frozen(kw_only=True)
class Prices:
    """US dollars per million tokens. Cache reads and writes cost the input rate unless given."""

    input: float
    output: float
    cache_read: float = Factory(lambda self: self.input, takes_self=True)
    cache_write: float = Factory(lambda self: self.input, takes_self=True)


@frozen(kw_only=True)
class ModelCard:
    """How to talk to one model. A wrong field raises `CardError`.

    Attributes
    ----------
    name
        What records and labels call the model.
    api
        OpenAI Responses, OpenAI Chat Completions, Anthropic Messages or Gemini.
    model_id
        The provider's id for it; by default, the name.
    contract
        ``"tool"``: the answer is a forced call. ``"json"``: it is the reply's text.
    output_budget, output_ceiling
        Output tokens for an ordinary request, and for the one retry of a reply that was cut off.
    timeout_seconds
        For a request at the ordinary budget.
    base_url
        By default the API's base URL variable, or else its provider's own server.
    key_variable
        The environment variable that holds the key. By default it is the API's own, except that
        a card with a `base_url` sends no key: one provider's key must not reach another.
    system
        A system prompt.
    extra
        Further fields of each request body, spelled as on the wire.
    prices
        Used in place of those that genai-prices lists.
    store
        Responses only. False replays the whole conversation and asks the server to keep nothing.
    caching
        Whether the server is expected to read a repeated prefix from its cache.
    max_tokens_field
        Chat Completions only: the name under which the server takes the output limit.
    api_version
        Gemini only.
    """

    name: str
    api: Api
    model_id: str = Factory(lambda self: self.name, takes_self=True)
    contract: Contract = "tool"
    output_budget: int = _DEFAULT_OUTPUT_BUDGET
    output_ceiling: int = Factory(lambda self: self.output_budget, takes_self=True)
    timeout_seconds: float = 300
    base_url: str | None = None
    key_variable: str | None = None
    system: str | None = None
    extra: Mapping[str, Any] = field(factory=dict, hash=False)
    prices: Prices | None = None
    store: bool = True
    caching: bool = True
    max_tokens_field: Literal["max_completion_tokens", "max_tokens"] = "max_completion_tokens"
    api_version: str = "v1beta"

    def __attrs_post_init__(self) -> None:
        optional = ("base_url", "key_variable", "system", "prices")
        fields = asdict(self, filter=lambda f, value: value is not None or f.name not in optional)
        _refuse(f"The card for {self.name!r}", list(card_problems(fields)))


def builtin_cards() -> tuple[ModelCard, ...]:
    """The models that need no card file."""
    return (
        ModelCard(name="gpt-6-sol", api="responses", output_ceiling=128_000),
        ModelCard(name="gpt-5.6-sol", api="responses", output_ceiling=128_000),
        ModelCard(
            name="claude-opus-5.5",
            api="messages",
            model_id="claude-opus-5-5",
            contract="json",
            output_ceiling=128_000,
            timeout_seconds=600,
        ),
        ModelCard(name="gemini-4-argon", api="gemini", output_ceiling=32_768),
    )


def load_card(model: str | os.PathLike[str]) -> ModelCard:
    """The built-in card of that name or provider's id, or the card in that TOML file."""
    given = os.fspath(model)
    cards = builtin_cards()
    for card in cards:
        if given.strip().lower() in (card.name, card.model_id):
            return card
    path = Path(os.path.expanduser(given))  # noqa: PTH111 (Path.expanduser raises on "~x")
    if path.is_file() or path.suffix.lower() == ".toml":
        return _card_from_toml(path)
    names = ", ".join(card.name for card in cards)
    raise CardError(f"Unknown model {given!r}. Give one of {names}, or the path of a TOML card.")


def _card_from_toml(path: Path) -> ModelCard:
    problems: list[str] = []
    fields = _respelled(_read_toml(path), "", problems)
    if isinstance(fields.get("prices"), dict):
        fields["prices"] = _respelled(fields["prices"], "prices.", problems)
    for name in ("api", "contract", "max_tokens_field"):
        if isinstance(fields.get(name), str):
            fields[name] = fields[name].strip().lower()
    if "name" not in fields:
        if "model_id" in fields:
            fields["name"] = fields["model_id"]
        else:
            problems.append("name: missing; give name, model_id or both")
    if type(ceiling := fields.get("output_ceiling")) is int:
        fields.setdefault("output_budget", max(16, min(ceiling, _DEFAULT_OUTPUT_BUDGET)))
    _refuse(f"The card {path}", [*problems, *card_problems(fields)])
    if "prices" in fields:
        fields["prices"] = Prices(**fields["prices"])
    return ModelCard(**fields)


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


def _refuse(subject: str, problems: list[str]) -> None:
    if problems:
        raise CardError("\n  ".join([f"{subject} cannot be used:", *problems]))
