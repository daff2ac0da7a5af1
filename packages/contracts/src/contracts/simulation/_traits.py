"""How real servers treat particular models. Any other model id gets the lenient defaults."""

from attrs import frozen


@frozen(kw_only=True)
class Traits:
    window: int = 1_000_000
    output_limit: int = 128_000
    # Gemini stops a longer reply here and offers to continue it.
    continues_after: int | None = None
    always_thinks: bool = False
    can_be_forced: bool = True
    # xAI counts reasoning apart from the output, and the output limit does not bound it.
    reasons_beyond_limit: bool = False
    # OpenAI's reasoning models take sampling settings, and tools on Chat, only with reasoning off.
    openai_reasoner: bool = False
    # On Chat Completions, a field of the reply that must come back with its calls.
    replays_on_chat: str | None = None


_BY_PREFIX = {
    "gpt-6": Traits(always_thinks=True, openai_reasoner=True),
    "gpt-5.6": Traits(always_thinks=True, openai_reasoner=True),
    "claude-opus-5-5": Traits(always_thinks=True, can_be_forced=False),
    "claude-sonnet-5-5": Traits(always_thinks=True, can_be_forced=False),
    "claude-fable-5-": Traits(always_thinks=True, can_be_forced=False),
    "grok-4": Traits(reasons_beyond_limit=True),
    "moonshotai/kimi": Traits(can_be_forced=False),
    "meta/muse": Traits(can_be_forced=False),
    # Its snapshots on OpenRouter take a forced tool, unlike DeepSeek's own server.
    "deepseek/": Traits(),
    "gemini-4-argon": Traits(
        output_limit=1_000_000,
        continues_after=32_768,
        always_thinks=True,
        replays_on_chat="extra_content",
    ),
    "deepseek": Traits(can_be_forced=False, replays_on_chat="reasoning_content"),
}
_LENIENT = Traits(output_limit=10_000_000)


def traits(model: str) -> Traits:
    return next((found for name, found in _BY_PREFIX.items() if model.startswith(name)), _LENIENT)
