"""The models that need no card file.

The figures are those that PolicyBench found when it added each model to its board
(``policybench/model_cards.py``). None has been tried from here on its real provider.
"""

import re
from functools import cache
from typing import Any

from contracts._cards.card import ModelCard
from contracts._cards.vendors import MAKERS, VENDORS

_Fields = dict[str, Any]

# These always reason, and their server then refuses a forced tool.
_NEVER_FORCED: _Fields = {"contract": "json"}
_OLDER_CLAUDE: _Fields = {"contract": "tool", "output_ceiling": 64_000}
_NEWER_GEMINI: _Fields = {"contract": "tool"}
# These reason past the usual output budget on most households, and slowly.
_LONG: _Fields = {"output_budget": 49_152, "timeout_seconds": 1200}
_LONGEST: _Fields = {"output_budget": 98_304, "timeout_seconds": 2400}

# By the board's name: the vendor and its id, and the fields that differ from the vendor's.
_BUILT_IN: dict[str, tuple[str, _Fields]] = {
    "gpt-6-sol": ("openai/gpt-6-sol", {}),
    "gpt-5.6-sol": ("openai/gpt-5.6-sol", {}),
    "claude-opus-5.5": ("anthropic/claude-opus-5-5", _NEVER_FORCED),
    "gemini-4-argon": ("google/gemini-4-argon", {**_NEWER_GEMINI, "output_ceiling": 32_768}),
    "claude-fable-5.2": ("anthropic/claude-fable-5-2", _NEVER_FORCED),
    "claude-fable-5.1": ("anthropic/claude-fable-5-1", _NEVER_FORCED),
    "claude-sonnet-5.5": ("anthropic/claude-sonnet-5-5", _NEVER_FORCED),
    "claude-sonnet-4.6": ("anthropic/claude-sonnet-4-6", _OLDER_CLAUDE),
    "claude-haiku-4.5": ("anthropic/claude-haiku-4-5-20251001", _OLDER_CLAUDE),
    "gemini-4-carbon": (
        "google/gemini-4-carbon",
        {"output_ceiling": 32_768, "timeout_seconds": 900},
    ),
    "gemini-4-hydrogen": ("google/gemini-4-hydrogen", {**_NEWER_GEMINI, "output_ceiling": 65_536}),
    "gemini-3.8-flash": ("google/gemini-3.8-flash", _NEWER_GEMINI),
    "gemini-3.7-flash": ("google/gemini-3.7-flash", _NEWER_GEMINI),
    "gemini-3.6-flash": ("google/gemini-3.6-flash", _NEWER_GEMINI),
    "gemini-3.5-flash-lite": ("google/gemini-3.5-flash-lite", _NEWER_GEMINI),
    "grok-4.7": ("xai/grok-4.7", {"timeout_seconds": 1800}),
    "grok-4.6": ("xai/grok-4.6", {}),
    "deepseek-v4-pro-0813": ("openrouter/deepseek/deepseek-v4-pro-0813", _LONGEST),
    "deepseek-v4-flash-0731": ("openrouter/deepseek/deepseek-v4-flash-0731", _LONGEST),
    "kimi-k3": ("openrouter/moonshotai/kimi-k3", {**_NEVER_FORCED, **_LONG}),
    # genai-prices does not list it. These are OpenRouter's prices of August 2026.
    "qwen3.8-max": (
        "openrouter/qwen/qwen3.8-max",
        {**_NEVER_FORCED, **_LONGEST, "prices": {"input": 2, "output": 6}},
    ),
    "glm-5.3": ("openrouter/z-ai/glm-5.3", {"timeout_seconds": 2400}),
    # The board asks these for three outputs at a time. A whole household needs more room.
    "kimi-k2.6": ("openrouter/moonshotai/kimi-k2.6", {**_NEVER_FORCED, **_LONG}),
    "qwen-3.7-max": ("openrouter/qwen/qwen3.7-max", {**_NEVER_FORCED, **_LONG}),
    "glm-5.2": ("openrouter/z-ai/glm-5.2", {"contract": "json", **_LONG}),
    "inkling": ("openrouter/thinkingmachines/inkling", _LONG),
    "muse-wonder": ("openrouter/meta/muse-wonder", _NEVER_FORCED),
    "muse-spark-1.3": ("openrouter/meta/muse-spark-1.3", _NEVER_FORCED),
}


@cache
def builtin_cards() -> tuple[ModelCard, ...]:
    """The models that have a name of their own. Any other is named as ``vendor/model``."""
    addresses = (address.split("/", 1) for address, _ in _BUILT_IN.values())
    return tuple(ModelCard(**vendor_fields(vendor, model_id)) for vendor, model_id in addresses)


def vendor_fields(vendor: str, model: str) -> _Fields:
    """The fields of a vendor's model. One with a built-in card gets it, and so gets one label."""
    # Anthropic writes a version with a dot in its names, and with a hyphen in its ids.
    model_id = model.replace(".", "-") if vendor == "anthropic" else model
    name = re.sub(r"(?<=\d)-(\d)$", r".\1", model_id) if vendor == "anthropic" else model
    fields = {**VENDORS[vendor].card, "model_id": model_id}
    if vendor not in MAKERS.values():
        fields["vendor"] = vendor
    for known, (address, particular) in _BUILT_IN.items():
        own_vendor, _, own_id = address.partition("/")
        if own_vendor == vendor and (model_id == own_id or name == known):
            return fields | {"name": known, "model_id": own_id, **particular}
    if "/" not in name:
        return fields | {"name": name}
    # Through a router a model is another condition, but it has the same needs.
    _, needs = _BUILT_IN.get(name.rpartition("/")[2], ("", {}))
    return fields | {"name": f"{vendor}/{name}", **needs}


def find_models(words: str = "") -> dict[str, ModelCard]:
    """The built-in and listed models whose ``vendor/model`` or name has all the words.

    Each is keyed by what `load_card` takes for it. The listed ones are those of genai-prices.
    """
    from genai_prices.data_snapshot import get_snapshot

    addresses = {address: name for name, (address, _) in _BUILT_IN.items()}
    for vendor, known in VENDORS.items():
        for model in get_snapshot().find_provider(None, known.price_list, None).models:
            addresses.setdefault(f"{vendor}/{model.id}", f"{vendor}/{model.id}")
    wanted = _plain(words).split()
    found: dict[str, ModelCard] = {}
    for address, typed in addresses.items():
        if all(word in _plain(f"{address} {typed}") for word in wanted):
            card = ModelCard(**vendor_fields(*address.split("/", 1)))
            found.setdefault(card.name if card in builtin_cards() else typed, card)
    return found


def _plain(text: str) -> str:
    return text.lower().replace(".", "-")


def is_same_model(asked: str, served: str) -> bool:
    """Whether a server's name for a model is the id that was asked for, or a dated snapshot."""
    (first, first_date), (second, second_date) = map(_name_and_date, (asked, served))
    return first == second and not (first_date and second_date and first_date != second_date)


def _name_and_date(model: str) -> tuple[str, str]:
    name = re.sub(r"[:-]latest$|:(free|nitro|floor)$", "", _plain(model).rpartition("/")[2])
    dated = re.search(r"[-@](20\d\d-?\d\d-?\d\d|[01]\d-?[0-3]\d|00\d)$", name)
    return (name[: dated.start()], dated[1].replace("-", "")[-4:]) if dated else (name, "")
