"""What OpenAI's two formats, Responses and Chat Completions, have in common."""

from typing import Any, ClassVar

from contracts._conversation.messages import Usage
from contracts._providers.formats.adapter import Adapter, Post, RequestSettings, stated_cost
from contracts._providers.json_values import Json, count, dig, optional_text, without_nulls


class OpenAIAdapter(Adapter):
    path: ClassVar[str]

    def through_sdk(self, http: Any, key: str, base_url: str) -> Post:
        from httpx2 import Response
        from openai import AsyncOpenAI

        sdk = AsyncOpenAI(api_key=key, base_url=base_url, max_retries=0, http_client=http)
        return lambda body, _: sdk.post(self.path, cast_to=Response, content=body)

    def single_fields(self, settings: RequestSettings) -> Json:
        return {
            "model": self.card.model_id,
            "tool_choice": "auto",
            "parallel_tool_calls": settings.parallel_tool_calls,
            "stream": False,
            "store": False,
            **without_nulls({"temperature": settings.temperature}),
        }


def openai_usage(body: Json, prompt: str, completion: str) -> Usage:
    """The usage, given the format's names for its input and output counts."""
    counts = body.get("usage")
    places = (counts, dig(counts, f"{prompt}_details"))

    def cached(*paths: str) -> int:
        """Gateways give one count under several names, so the largest stands for all."""
        return max(count(place, *path.split(".")) for place in places for path in paths)

    hits = cached("cached_tokens", "prompt_cache_hit_tokens", "cache_read_input_tokens")
    writes = cached("cache_write_tokens", "cache_creation_tokens", "cache_creation_input_tokens")
    read = count(counts, prompt)
    # A gateway that keeps Anthropic's names may also keep its cached tokens out of the input.
    if hits + writes > read and cached("cache_read_input_tokens", "cache_creation_input_tokens"):
        read += hits + writes
    written = count(counts, completion)
    reasoning = count(counts, f"{completion}_details", "reasoning_tokens")
    return Usage(
        prompt=read,
        # xAI and others count reasoning beside the output, not in it.
        completion=max(
            written + reasoning if reasoning > written else written,
            count(counts, "total_tokens") - read,
        ),
        reasoning=reasoning,
        cache_read=hits,
        cache_write=writes,
        cache_write_for_an_hour=cached(
            "cache_creation.ephemeral_1h_input_tokens",
            "cache_creation_token_details.ephemeral_1h_input_tokens",
        ),
        service_tier=optional_text(body.get("service_tier")),
        stated_usd=stated_cost(counts),
    )
