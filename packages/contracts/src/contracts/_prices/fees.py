"""Which fields of a card's ``[extra]`` can cost more than its prices say.

A server may charge for any field, so one counts as free only if it is listed here. The lists come
from the request types of the three SDKs and the fields of OpenRouter, vLLM, llama.cpp and Ollama.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from contracts._cards.card import ModelCard
from contracts._cards.rules import spelling_free


def _names(text: str) -> frozenset[str]:
    return frozenset(map(spelling_free, text.split()))


_FREE = _names("""
    temperature top_p top_k top_a min_p typical_p seed random_seed stop stop_sequences logit_bias
    frequency_penalty presence_penalty repetition_penalty repeat_penalty min_tokens logprobs
    top_logprobs response_logprobs reasoning_effort include_reasoning reasoning_format think
    thinking thinking_config thinking_budget enable_thinking verbosity text output_config
    response_format response_mime_type response_schema response_json_schema grammar guided_json
    structured_outputs chat_template_kwargs options keep_alive cache_prompt parallel_tool_calls
    max_tool_calls include truncation transforms stream_options usage metadata labels user
    user_profile_id workspace_id session_id safety_identifier safety_settings prompt_cache_key
    prompt_cache_retention cache_control provider inference_geo
    reasoning.effort reasoning.summary reasoning.max_tokens reasoning.enabled reasoning.exclude
    reasoning.context prompt_cache_options.mode
""")
# Tables whose fields are judged one by one.
_TABLES = _names("reasoning prompt_cache_options generation_config")
# These run something that is charged by use, or that adds tokens which no request shows.
_WITH_A_FEE = _names("""
    web_search_options search_parameters search_settings enable_search web_search google_search
    plugins compound_custom mcp_servers container prompt preset image audio prediction
    reasoning.mode compaction context_management
""")
# These charge more for the same tokens, or let another model answer.
_DEARER_TOKENS = _names("service_tier speed prompt_cache_options.ttl models route fallbacks")
_OFF: tuple[Any, ...] = (None, False, [], {"mode": "off"}, "off", "standard", "30m")

_GIVE_A_FEE = "give request_fee_usd, the most that it adds to a request, or switch the budget off"


def fee_problems(card: ModelCard, has_price: Callable[[str, str], bool]) -> Iterator[str]:
    """What the card turns on that its prices leave out.

    `has_price` says whether the price list allows for a field with that value.
    """
    needs_fee = card.request_fee_usd is None
    if ":online" in card.model_id and needs_fee:
        yield f"model_id: an :online model searches the web, which has a fee; {_GIVE_A_FEE}"
    for path, value in _fields(card.extra):
        name = spelling_free(path).removeprefix("generationconfig.")
        if name in _FREE or (name in _WITH_A_FEE | _DEARER_TOKENS and _is_off(value)):
            continue
        if name in _DEARER_TOKENS:
            if card.prices is None and not has_price(name, str(value).lower()):
                yield (
                    f"extra.{path}: this makes tokens dearer than listed; give [prices] that "
                    "allow for it, or switch the budget off"
                )
        elif needs_fee and name in _WITH_A_FEE:
            yield f"extra.{path}: this has a fee that the prices leave out; {_GIVE_A_FEE}"
        elif needs_fee:
            yield f"extra.{path}: it is not known to be free; {_GIVE_A_FEE}. The fee may be 0"


def _fields(extra: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in extra.items():
        if spelling_free(name) in _TABLES and isinstance(value, Mapping):
            yield from ((f"{name}.{inner}", each) for inner, each in value.items())
        else:
            yield name, value


def _is_off(value: Any) -> bool:
    if isinstance(value, list):
        return all(map(_is_off, value))
    return value in _OFF or (isinstance(value, Mapping) and value.get("enabled") is False)
