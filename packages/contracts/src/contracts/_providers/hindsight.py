"""Outcomes that the first release stored as the model's, judged by what is recognised now.

Its journals are replayed as they were written, so that what was paid for stays as it was. This
module only says which of their outcomes cannot stand.
"""

import re

from contracts._conversation.machine import Conversation
from contracts._conversation.messages import ModelReply
from contracts._providers.faults import Complaint, classify
from contracts._providers.reasoning import split_reasoning
from contracts._providers.signs import finish_of

_STORED_ERROR = re.compile(r"HTTP (\d+)(?: ([^:]+))?: ?(.*)", re.DOTALL)


def why_not_the_models(
    conversation: Conversation, last_failure: tuple[str, str] | None
) -> str | None:
    """`last_failure` is the kind and the message of the attempt's last failed request."""
    if conversation.status is None and last_failure:
        return _about_the_error(*last_failure)
    replies = [turn.reply for turn in conversation.turns if not turn.discarded]
    if any(_holds_a_draft(conversation, reply) for reply in replies):
        return "A draft in the model's reasoning was read as its answer."
    # A whole answer is the model's own, whatever the server did on the way to it.
    if conversation.status != "complete":
        for turn in conversation.turns:
            if _was_the_servers(turn.reply):
                said = turn.reply.provider_finish or "with nothing in it"
                return f"The server ended a reply ({said}), and that was counted against the model."
    return None


def _about_the_error(kind: str, message: str) -> str | None:
    if kind in ("context_overflow", "refused") and (stored := _STORED_ERROR.fullmatch(message)):
        complaint = Complaint.of(int(stored[1]), {"code": stored[2], "message": stored[3]})
        if classify(complaint) != kind:
            return f"The server's error was taken for the model's doing. {message}"
    return None


def _was_the_servers(reply: ModelReply) -> bool:
    if reply.provider_finish is None:
        return not (reply.text or reply.calls)
    # "incomplete" was stored where a reply filled its limit and the server gave no reason.
    is_known = reply.provider_finish == "incomplete" or finish_of(reply.provider_finish)
    return not is_known and not reply.provider_finish.startswith("HTTP ")


def _holds_a_draft(conversation: Conversation, reply: ModelReply) -> bool:
    parse = conversation.answers.parse
    for text in conversation.answer_texts(reply):
        reasoning, rest = split_reasoning(text)
        if reasoning and parse(text).values != parse(rest).values:
            return True
    return False
