"""Which of the earlier releases' stored outcomes are now known not to be the model's."""

import pytest
from attrs import evolve
from talking import ANSWERS, CHAT, make_task, outputs

from contracts import Limits, ModelReply
from contracts._conversation.machine import Conversation
from contracts._conversation.messages import Usage
from contracts._legacy import FirstWordSheet, why_not_the_models, why_not_the_models_error

FINAL, DRAFT = outputs(ANSWERS), outputs({"total": 99, "is_odd": 0})
STARVED = ModelReply(provider_finish="insufficient_system_resource")
PROSE = ModelReply(provider_finish="stop", text="Hm.")


def cut_at(tokens):
    usage = Usage(prompt=100, completion=tokens)
    return ModelReply(finish="length", provider_finish="length", usage=usage)


@pytest.mark.parametrize(
    ("replies", "failure", "gist"),
    [
        ([ModelReply(text=f"<think>{DRAFT}</think>{FINAL}")], None, "A draft"),
        ([ModelReply(text=f"<think>{FINAL}</think>{FINAL}")], None, None),
        ([ModelReply(text=f"{DRAFT} Corrected: {FINAL}")], None, "last word"),
        ([cut_at(2_596)] * 2, None, "length"),
        ([cut_at(64_000)] * 2, None, None),
        ([STARVED, PROSE], None, "insufficient_system_resource"),
        ([ModelReply(), PROSE], None, "with nothing in it"),
        ([ModelReply(finish="content_filter", provider_finish="OTHER")], None, "OTHER"),
        ([ModelReply(finish="content_filter", provider_finish="SAFETY")], None, None),
        ([STARVED, ModelReply(text=FINAL)], None, None),
        ([PROSE, PROSE], None, None),
        ([], ("refused", "HTTP 400: Unrecognized request argument: cache_policy"), "cache_policy"),
        ([], ("refused", "HTTP 400 invalid_prompt: Flagged."), None),
        ([PROSE], ("context_overflow", "HTTP 400 context_length_exceeded: Long."), None),
    ],
)
def test_only_what_the_server_decided_is_taken_up_again(replies, failure, gist):
    """A whole answer stands, and so does a true refusal."""
    conversation = Conversation(evolve(CHAT, contract="json"), make_task(), Limits(turns=2))
    conversation.answers = FirstWordSheet(make_task().questions)
    for reply in replies:
        conversation.receive(reply)
    why = why_not_the_models_error(*failure) if failure else why_not_the_models(conversation)
    assert why is None if gist is None else gist in why
