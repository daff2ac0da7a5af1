"""Decides whether a reply is the model's own doing.

A score of 0 is given only for what the model itself did. A reply has three witnesses: the word that
it ends with, the tokens that were billed, and its content. Where they agree, the reply goes to the
conversation. Where they contradict each other, the server lost or broke something: the reply is
paid for and never scored, and its household waits. The same holds when a reply was not made under
the condition that was asked for, as when every search failed, or a search was made unasked.

The rule is applied here, once, for every wire format and for single requests too.
"""

import re

from attrs import evolve

from contracts._conversation.answers import is_json_alone
from contracts._conversation.messages import Finish, ModelReply, Usage
from contracts._conversation.reasoning import split_reasoning
from contracts._conversation.tasks import SUBMIT
from contracts._providers.faults import RequestFault
from contracts._providers.formats.adapter import Reading, not_the_models
from contracts._providers.formats.calls import is_object
from contracts._providers.outgoing import Outgoing
from contracts._providers.signs import CALL_ENDINGS, CALL_MARK, TEMPLATE_TOKEN, ending_of

# Servers bill a few tokens that no content shows, and stop a few short of the limit.
_SLACK_TOKENS = 16
_SLACK_BESIDE_TEXT = 256
_NEARLY_ALL = 0.99
_MOST_HOPS = 64
_AROUND_JSON = "` \t\r\n"


def judge(reading: Reading, outgoing: Outgoing) -> ModelReply | RequestFault:
    """The reply with its true ending, or why it is not the model's.

    An ending that names a failure raises `FailureInReply`, to be classed as errors are.
    """
    reply = reading.reply
    if reply.searches and not outgoing.searches:
        cited = [source.url for search in reply.searches for source in search.sources]
        return RequestFault("unasked_search", f"It cites {', '.join(cited[:5]) or 'no source'}.")
    usage = reply.usage if reply.usage and outgoing.could_have_used(reply.usage, reply) else None
    finish = _finish(reading, usage, outgoing)
    if isinstance(finish, RequestFault):
        return finish
    is_hop = finish == "paused" and bool(reply.continuation)
    reply = evolve(reply, finish=finish, continuation=reply.continuation if is_hop else None)
    if finish == "content_filter" or is_hop:
        return reply
    if finish == "stop" and (unparsed := _unparsed_call(reply, outgoing)):
        return RequestFault("unavailable", unparsed, form="unparsed_call")
    problem = _what_was_lost(reading, usage, outgoing) if finish == "stop" else None
    if finish == "paused" and not (outgoing.searches and reply.replay):
        problem = "The server paused a reply that holds no search (pause_turn)."
    if reading.search_error:
        problem = f"Every web search failed, with {reading.search_error}."
    return RequestFault("unavailable", problem) if problem else reply


def _finish(reading: Reading, usage: Usage | None, outgoing: Outgoing) -> Finish | RequestFault:
    reply, word = reading.reply, reading.reply.provider_finish
    ending = "stop" if reading.gives_no_endings else ending_of(word or "")
    if reply.finish == "content_filter":
        return "content_filter"
    if ending == "length":
        return _cut_off(reply, usage, outgoing)
    # With searches, the usage is a sum over the server's own calls, each under the limit.
    if ending in ("stop", "malformed_call", None) and usage and not reply.searches:
        is_full = outgoing.written(usage) >= outgoing.max_tokens
        if is_full and not (_is_whole(reply) and (reply.calls or is_json_alone(reply.text))):
            return "length"
    if ending == "failed" or (ending is None and not _is_whole(reply)):
        gist = f"The server ended the reply with {word}." if word else "The reply came unfinished."
        not_the_models(word or "no_finish_reason", reading.remark or gist)
    return reply.finish if ending in ("stop", None) else ending


def _cut_off(reply: ModelReply, usage: Usage | None, outgoing: Outgoing) -> Finish | RequestFault:
    """The verdict on a reply that says it was cut off: the model's only if it used its limit."""
    used = outgoing.written(usage) if usage else _most_tokens(reply)
    if reply.continuation and not (usage and used >= outgoing.max_tokens):
        if len(outgoing.hops) < _MOST_HOPS:
            return "paused"
    elif usage and usage.completion > used and usage.completion >= outgoing.max_tokens:
        # Reasoning that the card puts outside the limit was inside it after all.
        return "length"
    if used >= _NEARLY_ALL * outgoing.max_tokens - _SLACK_TOKENS:
        return "length"
    if usage is None and not outgoing.is_last_chance:
        return "length"
    extent = f"at {used:,} of" if usage else "with no count to show that it used"
    return RequestFault(
        "cut_short",
        f"The server ended the reply ({reply.provider_finish}) {extent} the "
        f"{outgoing.max_tokens:,} tokens allowed, so its own context window or output limit cut "
        "it off. Raise that on the server, or lower the card's output limits to fit it.",
    )


def _unparsed_call(reply: ModelReply, outgoing: Outgoing) -> str | None:
    """How the server's parser failed on a call that the model made."""
    for call in reply.calls:
        has_tail = call.name != SUBMIT and re.search(r"\}\s*<[|/][^{}]*\Z", call.arguments)
        if call.name not in outgoing.functions and TEMPLATE_TOKEN.search(call.name):
            return f"The server's parser left a template's token in a call's name, {call.name}."
        if has_tail:
            return "The server's parser left a template's token in a call's arguments."
    if not reply.calls and _holds_a_call(reply.text, outgoing.functions):
        return "The server's parser left a call in the text. Check its tool-call parser."
    return None


def _what_was_lost(reading: Reading, usage: Usage | None, outgoing: Outgoing) -> str | None:
    """What is missing from a reply that says that it finished."""
    reply = reading.reply
    if reply.calls:
        return None
    is_empty, thoughts = not reply.text.strip(), reply.reasoning + (reading.thoughts or "")
    if is_empty and _holds_a_call(thoughts, outgoing.functions):
        return "The server's parser left a call in the reasoning. Check its tool-call parser."
    # In an experiment silence is a result, so it must not be the inside of an open thought.
    if outgoing.is_evidence and is_empty and not split_reasoning(f"{reply.reasoning}.")[1]:
        return "The reply ends inside its reasoning."
    if is_empty and reading.thoughts and is_json_alone(reading.thoughts):
        return "The server's parser filed the answer as reasoning. Check its reasoning parser."
    is_answer = _is_whole(reply) and not outgoing.must_call
    if (reply.provider_finish or "").lower() in CALL_ENDINGS and not is_answer:
        return f"The reply ends with {reply.provider_finish} and holds no call."
    # Many servers count hidden reasoning as plain output. So a text that leaves tokens unexplained
    # is doubted only if reasoning is counted apart, a call was due, or no later turn can follow.
    is_suspect = is_empty or outgoing.must_call or outgoing.is_evidence
    if usage and (is_suspect or usage.reasoning) and not (is_answer or reply.searches):
        # Reasoning that is shown and not counted apart may account for any number of tokens.
        may_be_thought = reading.thoughts is not None and not usage.reasoning
        visible = usage.completion - usage.reasoning
        slack = _SLACK_TOKENS if is_empty else _SLACK_BESIDE_TEXT
        if visible > _most_tokens(reply) + slack and not may_be_thought:
            return f"The server billed {visible:,} output tokens that the reply does not hold."
    return None


def _holds_a_call(text: str, functions: tuple[str, ...]) -> bool:
    """Whether the text has a whole call of an offered function. A broken one is the model's."""
    if not functions:
        return False
    names = "|".join(map(re.escape, functions))
    named = re.search(rf"""(?:{CALL_MARK}).{{0,80}}?(?<![^\W_])(?:{names})\b""", text, re.DOTALL)
    as_json = re.match(rf"""\W*(?:json\W*)?"name"\s*:\s*"(?:{names})"\s*,""", text)
    return bool(named or as_json) and text.count("{") <= text.count("}")


def _is_whole(reply: ModelReply) -> bool:
    """Whether the reply ends as an answer or a call does."""
    if reply.calls:
        return all(is_object(call.arguments) and call.arguments != "{}" for call in reply.calls)
    text = reply.text.rstrip(_AROUND_JSON)
    return text.endswith("}") and text.count("{") <= text.count("}")


def _most_tokens(reply: ModelReply) -> int:
    """What the content can account for, since no token is shorter than a byte."""
    content = reply.reasoning + reply.text + "".join(call.arguments for call in reply.calls)
    return len(content.encode(errors="replace"))
