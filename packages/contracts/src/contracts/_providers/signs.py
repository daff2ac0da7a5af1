"""How servers say what happened: the words for an ending, and the signs of each kind of error.

A score holds only what the model did, so these tables are all that can make an outcome the model's.
An error that is not here is the provider's, and so is an unknown ending unless the reply is whole.
One table serves all four APIs, because gateways pass one server's words on in another's format.
"""

import re
from functools import cached_property
from typing import Literal

from attrs import frozen

from contracts._conversation.messages import Finish

FaultKind = Literal[
    "rate_limit",
    "unavailable",
    "lost",
    "refused",
    "context_overflow",
    "card_too_large",
    "expired",
    "rejected",
    "bad_key",
    "no_credit",
    "account_blocked",
    "unknown_model",
    "cannot_chain",
    "wrong_region",
    "too_dear",
    "cut_short",
    "unasked_search",
]
# An error can also be the server's way to report a reply that ended badly.
Meaning = FaultKind | Literal["malformed_call", "length"]

Ending = Finish | Literal["failed"]

CALL_ENDINGS = ("tool_calls", "tool_use", "function_call")
# The SDKs' own words, and those of Together (eos), Mistral (model_length), Z.ai (sensitive,
# network_error), DeepSeek (insufficient_system_resource) and vLLM (abort).
_WORDS: dict[Ending, str] = {
    "stop": f"stop completed end_turn stop_sequence eos eos_token {' '.join(CALL_ENDINGS)}",
    "length": """
        length max_tokens max_output_tokens model_length model_context_window_exceeded continuation
    """,
    "content_filter": """
        content_filter refusal sensitive safety recitation blocklist prohibited_content spii
        language escalation model_armor jailbreak guardrail_intervened
    """,
    "malformed_call": """
        malformed_function_call malformed_response unexpected_tool_call too_many_tool_calls
        schema_enforcement_failed
    """,
    "paused": "pause_turn",
    "failed": """
        other error abort aborted insufficient_system_resource network_error server_error failed
        timeout cancelled canceled interrupted incomplete in_progress queued
        missing_thought_signature pup_limited_disabled
    """,
}
ENDINGS = {word: ending for ending, words in _WORDS.items() for word in words.split()}

# What chat templates put before a call: Hermes, Qwen and GLM; Llama; Mistral; DeepSeek and Kimi;
# gpt-oss; MiniMax and Claude; Gemma and Gemini.
CALL_MARK = (
    r"<[^<>\s]{0,12}(?i:tool.?call|function.?call)|<function[= ]|<\|python_tag\|>|\[TOOL_CALLS\]"
    r"|\bto=(?=functions\.)|invoke name=|```tool_code|\bdefault_api[.:]"
)
TEMPLATE_TOKEN = re.compile(
    r"<[|/\uff5c]|[|\uff5c]>|<\w+>|\[[A-Z_]+\]|^(functions|default_api)[.:]"
)


def ending_of(reason: str) -> Ending | None:
    """What a server's word for an ending means, or None if the word is unknown."""
    # Gemini's Chat Completions endpoint writes "function_call_filter: MALFORMED_...".
    return ENDINGS.get(reason.rpartition(":")[2].strip().lower())


@frozen(slots=False)
class Sign:
    """The codes and phrases by which one kind of error is known. Any one of them is enough.

    A code is compared whole with the error's code, type, status and reasons. A phrase is a regular
    expression that has to match whole words. `statuses`, if given, limit the phrases alone.
    """

    meaning: Meaning
    source: str
    codes: str = ""
    phrases: tuple[str, ...] = ()
    statuses: tuple[int, ...] = ()

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(rf"(?<!\w)(?:{'|'.join(self.phrases)})(?!\w)", re.IGNORECASE)

    def fits(self, status: int, codes: set[str], words: str) -> bool:
        if codes.intersection(self.codes.split()):
            return True
        in_scope = not self.statuses or status in self.statuses
        return bool(self.phrases and in_scope and self._pattern.search(words))


# By a field that a server names when it rejects a request: what to change on the card.
ADVICE = {
    "reasoning_effort": 'Try api = "responses", or reasoning_effort = "none" under [extra].',
    "tool_choice": (
        'If the model cannot be made to call a tool, set contract = "json" on its card, or '
        'tool_choice = "auto".'
    ),
    "max_completion_tokens": "Check max_tokens_field and output_budget on the card.",
}

# Where the server judged the request. The same words in a 429 or a 5xx are about the server.
_JUDGED = (200, 400, 403, 413, 422, 451)

# The first sign that fits decides. Malformed calls come first, because their messages quote
# whatever the model wrote.
SIGNS = (
    Sign(
        "length",
        "Groq's JSON mode",
        phrases=("max.completion.tokens reached before generating a valid document",),
    ),
    Sign(
        "malformed_call",
        "Groq: groq/groq-typescript#28, vercel/ai#6916",
        "tool_use_failed output_parse_failed json_validate_failed",
        ("tool call validation failed", "failed to call a function"),
    ),
    Sign(
        "malformed_call",
        "Ollama: ollama/ollama#12064, #12380, #14834",
        phrases=(
            "error parsing tool call",
            "tool call parsing failed",
            r"xml syntax error on line \d+",
            "expected element type <function> but have",
        ),
    ),
    Sign(
        "malformed_call",
        "llama.cpp: ggml-org/llama.cpp#22072, #24644",
        phrases=(
            "failed to parse tool call arguments",
            r"failed to parse input at pos \d+",
            "the model produced output that does not match the expected",
        ),
    ),
    Sign(
        "malformed_call",
        "vLLM, under a required call (vllm-project/vllm#27921) and with gpt-oss",
        phrases=(
            r"validation errors? for list\[function(definition)?",
            r"unexpected token \d+ while expecting start token",
            "unexpected tokens remaining in message header",
        ),
    ),
    Sign(
        "malformed_call",
        "Gemini behind OpenRouter, Bedrock (SEMOSS/Semoss#2892) and Cerebras "
        "(Cerebras/cerebras-cloud-sdk-node#4)",
        "malformed_function_call",
        ("model produced invalid sequence", "failed to generate tool.calls?"),
    ),
    Sign(
        "expired",
        "OpenAI Responses: bigduu/Bamboo-agent#513",
        "previous_response_not_found",
        (r"(previous )?response with id \S+ not found",),
    ),
    Sign(
        "cannot_chain",
        "OpenAI Responses (microsoft/vscode#317158), and llama.cpp",
        phrases=("previous_response_id", "zero data retention"),
        statuses=(400, 422),
    ),
    Sign("rejected", "OpenRouter", phrases=("support.{0,30}tool_choice",), statuses=(404,)),
    Sign("too_dear", "OpenRouter", phrases=("no endpoints found that satisfy the max price",)),
    Sign(
        "wrong_region",
        "Gemini, OpenAI and OpenRouter",
        "unsupported_country_region_territory",
        ("location is not supported", "not available in your (country|region)"),
    ),
    Sign(
        "rejected",
        "OpenAI, Anthropic, Gemini, vLLM and Groq, on a field that they do not know",
        "unknown_parameter unsupported_parameter",
        (
            "unrecognized request arguments?",
            "(unknown|unsupported) (parameter|name|field)",
            "extra inputs are not permitted",
            r"property \S+ is unsupported",
            "invalid responses api request",
        ),
        (400, 422),
    ),
    Sign(
        "rate_limit",
        "OpenRouter's 402 for credit that is only held: macanderson/stella#4380",
        "in_flight_budget_exhausted",
        ("in-flight requests",),
    ),
    Sign(
        "bad_key",
        "OpenAI, Anthropic, Gemini and Moonshot; xAI and Gemini say so in a 400",
        "invalid_api_key api_key_invalid authentication_error invalid_authentication_error "
        "incorrect_api_key_error",
        ("incorrect api key", "invalid api key", "api key (not valid|expired|is invalid)"),
    ),
    Sign(
        "no_credit",
        "OpenAI's error guide, and Anthropic's SDK (types/shared)",
        "insufficient_quota credit_balance_exhausted billing_error billing_hard_limit_reached "
        "billing_not_active organization_usage_limit_exceeded organization_spend_limit_exceeded "
        "project_spend_limit_exceeded api_key_spend_limit_exceeded enforced_spend_limit_reached "
        "contract_spend_limit_reached linked_billing_required "
        "linked_organization_billing_unavailable linked_organization_spend_limit_reached",
        ("credit balance is too low", r"reached (\w+ ){1,4}usage limits?"),
    ),
    Sign(
        "no_credit",
        "Gemini (google-gemini/gemini-cli#8437) and xAI (continuedev/continue#10373)",
        phrases=(
            "enable billing",
            "spend(ing)? (cap|limit)",
            "credits are depleted",
            r"generate\w+perday[\w-]*",
            "used all available credits",
            "out of credits",
        ),
    ),
    Sign(
        "no_credit",
        "Moonshot (platform.kimi.ai/docs/api/errors), DeepSeek, Groq, OpenRouter, Z.ai, Alibaba",
        "exceeded_current_quota_error blocked_api_access insufficient_balance budget_exceeded "
        "arrearage 1113",
        (
            "insufficient (account )?(balance|credits?|funds)",
            "(tokens|requests) per day",
            "free-models-per-day",
            "tpd rate limit",
            "key limit exceeded",
        ),
    ),
    Sign(
        "account_blocked",
        "Anthropic's SDK (types/shared), Gemini's FinishReason, OpenAI, Groq and Moonshot",
        "organization_on_hold cmek_key_disabled cmek_key_network_blocked cmek_not_approved "
        "inference_geo_required pup_limited_disabled consumer_suspended account_deactivated "
        "access_terminated organization_restricted",
        (r"(organization|account) (\S+ )?(has been|is) (disabled|suspended|restricted|on hold)",),
    ),
    Sign(
        "unknown_model",
        "OpenAI and Groq; DeepSeek, xAI and OpenRouter say so in a 400",
        "model_not_found model_decommissioned",
        ("model not exist", "model not found", "is not a valid model id"),
        (400,),
    ),
    Sign(
        "card_too_large",
        "OpenAI and Groq, on a request that is larger than a whole minute's allowance",
        phrases=("request too large for",),
        statuses=(413, 429),
    ),
    Sign(
        "context_overflow",
        "OpenAI, Anthropic, Gemini, llama.cpp and vLLM (vllm-project/vllm#20409)",
        "context_length_exceeded exceed_context_size_error",
        (
            "prompt is too long",
            "maximum context length",
            r"exceeds? (the )?(available |model's )?context (window|size|length|limit)",
            r"input token count (\S+ )?exceeds",
            r"context length is only \d+",
            "longer than the (maximum model|model's context) length",
        ),
        _JUDGED,
    ),
    Sign(
        "context_overflow",
        "xAI, Groq, Moonshot (platform.kimi.ai/docs/api/errors), Bedrock, MiniMax, LM Studio",
        phrases=(
            r"maximum prompt length is \d+",
            "reduce the length of the messages",
            "exceeded model token limit",
            "input token length too long",
            "input is too long",
            "context window exceeds limit",
            "greater than the context length",
            "exceeds the maximum allowed input length",
        ),
        statuses=_JUDGED,
    ),
    Sign(
        "card_too_large",
        "OpenAI, Anthropic, DeepSeek, Groq and vLLM, on an output limit above the model's",
        phrases=(
            r"max_\w*tokens\W* (is too large|must be less than or equal to|cannot be greater than)",
            r"max_\w*tokens=\d+ cannot be greater than",
            "maximum allowed number of output tokens",
            "range of max_tokens",
        ),
        statuses=_JUDGED,
    ),
    Sign(
        "refused",
        "OpenAI's ResponseError, Azure, Moonshot, Anthropic (inspect_ai#3420) and Gemini",
        "invalid_prompt bio_policy cyber_policy misalignment_policy_violation content_filter "
        "content_policy_violation responsibleaipolicyviolation prohibited_content",
        ("blocked by content filtering policy", "prohibited_content", "considered high risk"),
        _JUDGED,
    ),
    Sign(
        "refused",
        "DeepSeek (deepseek-ai/DeepSeek-V2#30), xAI, OpenRouter (docs/errors), Alibaba and Z.ai",
        "refusal data_inspection_failed datainspectionfailed 1301",
        (
            "content exists risk",
            "content violates usage guidelines",
            "input was flagged",
            "may contain inappropriate content",
        ),
        _JUDGED,
    ),
    Sign(
        "lost",
        "Gateways and servers that stop waiting for a model, which may go on",
        "timeout timeout_error deadline_exceeded",
        ("timed out", "(gateway|upstream|request) time-?out"),
        (200, 500, 502, 503),
    ),
    Sign("rate_limit", "OpenAI", "rate_limit_exceeded rate_limit_error slow_down"),
)
