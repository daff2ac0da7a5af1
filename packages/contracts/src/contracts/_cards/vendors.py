"""The vendors whose models need no card: where each is, and how its server differs."""

from collections.abc import Mapping
from typing import Any, Literal
from urllib.parse import urlsplit

from attrs import field, frozen

Api = Literal["responses", "chat", "messages", "gemini"]


@frozen(kw_only=True)
class Vendor:
    base_url: str
    base_url_variable: str
    key_variable: str
    # Its name in genai-prices.
    price_list: str
    # The fields of a card for any of its models.
    card: Mapping[str, Any] = field(hash=False)


# xAI bills reasoning beyond the output limit, and gives no bound. PolicyBench has seen 39,192
# tokens under a limit of 16,384.
XAI_REASONING_ALLOWANCE = 128_000

VENDORS = {
    "openai": Vendor(
        base_url="https://api.openai.com/v1",
        base_url_variable="OPENAI_BASE_URL",
        key_variable="OPENAI_API_KEY",
        price_list="openai",
        card={"api": "responses", "output_ceiling": 128_000},
    ),
    "anthropic": Vendor(
        base_url="https://api.anthropic.com",
        base_url_variable="ANTHROPIC_BASE_URL",
        key_variable="ANTHROPIC_API_KEY",
        price_list="anthropic",
        # Newer models reject a forced tool, or accept it and then do not think.
        card={"api": "messages", "contract": "json", "output_ceiling": 128_000},
    ),
    "google": Vendor(
        base_url="https://generativelanguage.googleapis.com",
        base_url_variable="GOOGLE_GEMINI_BASE_URL",
        key_variable="GEMINI_API_KEY",
        price_list="google",
        # The board asks a Gemini model for JSON unless a forced tool has been tried on it.
        card={"api": "gemini", "contract": "json", "output_ceiling": 65_535},
    ),
    "xai": Vendor(
        base_url="https://api.x.ai/v1",
        base_url_variable="XAI_BASE_URL",
        key_variable="XAI_API_KEY",
        price_list="x-ai",
        card={"api": "chat", "output_ceiling": 128_000},
    ),
    "deepseek": Vendor(
        base_url="https://api.deepseek.com",
        base_url_variable="DEEPSEEK_BASE_URL",
        key_variable="DEEPSEEK_API_KEY",
        price_list="deepseek",
        # It refuses a forced tool while it reasons, and knows only the older name of the limit.
        card={
            "api": "chat",
            "contract": "json",
            "output_ceiling": 128_000,
            "max_tokens_field": "max_tokens",
        },
    ),
    "openrouter": Vendor(
        base_url="https://openrouter.ai/api/v1",
        base_url_variable="OPENROUTER_BASE_URL",
        key_variable="OPENROUTER_API_KEY",
        price_list="openrouter",
        card={"api": "chat", "output_ceiling": 128_000, "max_tokens_field": "max_tokens"},
    ),
}

MAKERS: dict[Api, str] = {
    "responses": "openai",
    "chat": "openai",
    "messages": "anthropic",
    "gemini": "google",
}


def vendor_at(base_url: str) -> str | None:
    """The vendor whose own server that address is on."""
    host = urlsplit(base_url).hostname
    return next((n for n, v in VENDORS.items() if urlsplit(v.base_url).hostname == host), None)
