"""Which of the first release's stored outcomes are now known not to be the model's."""

import pytest
from attrs import evolve
from talking import ANSWERS, CHAT, make_task, outputs

from contracts import Limits, ModelReply
from contracts._conversation.machine import Conversation
from contracts._providers.hindsight import why_not_the_models

FINAL, DRAFT = outputs(ANSWERS), outputs({"total": 99, "is_odd": 0})
STARVED = ModelReply(provider_finish="insufficient_system_resource")
PROSE = ModelReply(provider_finish="stop", text="Hm.")


@pytest.mark.parametrize(
    ("replies", "failure", "gist"),
    [
        ([ModelReply(text=f"<think>{DRAFT}</think>{FINAL}")], None, "A draft"),
        ([ModelReply(text=f"<think>{FINAL}</think>{FINAL}")], None, None),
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
    for reply in replies:
        conversation.receive(reply)
    why = why_not_the_models(conversation, failure)
    assert why is None if gist is None else gist in why
