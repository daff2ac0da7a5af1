"""Four deliberate faults, each of which the invariants' test must catch on the right assertion.

pytest does not collect this file by itself. Run ``pytest tests/mutants.py``.
"""

import importlib

import pytest
from attrs import evolve
from hypothesis import Phase, settings

from contracts._conversation.machine import Conversation
from contracts._conversation.messages import CallResult, ModelReply
from contracts._providers.formats.responses import ResponsesAdapter


def retry_below_the_ceiling(patch):
    patch.setattr(Conversation, "_retry_budget", lambda self: self._card.output_ceiling - 1)


def user_text_before_results(patch):
    say = Conversation._say

    def say_too_early(self, text):
        results = []
        while isinstance(self.history[-1], CallResult):
            results.insert(0, self.history.pop())
        say(self, text)
        self.history += results

    patch.setattr(Conversation, "_say", say_too_early)


def no_result_past_the_limit(patch):
    answer_calls = Conversation._answer_calls

    def answer_the_first_four(self, turn):
        answer_calls(self, evolve(turn, reply=evolve(turn.reply, calls=turn.reply.calls[:4])))

    patch.setattr(Conversation, "_answer_calls", answer_the_first_four)


def broken_chaining(patch):
    body = ResponsesAdapter.body

    def chain_to_the_first_response(self, request):
        built = body(self, request)
        if "previous_response_id" in built:
            first = next(entry for entry in request.history if isinstance(entry, ModelReply))
            built["previous_response_id"] = first.response_id
        return built

    patch.setattr(ResponsesAdapter, "body", chain_to_the_first_response)


@pytest.fixture(scope="module")
def the_invariants_hold():
    """The very test that the suite runs, but stopping at the first failure without shrinking."""
    settings.register_profile("first failure", phases=[Phase.explicit, Phase.generate])
    settings.load_profile("first failure")
    return importlib.import_module("test_invariants").test_the_invariants_hold


@pytest.mark.parametrize(
    ("mutate", "invariant"),
    [
        (retry_below_the_ceiling, 3),
        (user_text_before_results, 1),
        (no_result_past_the_limit, 1),
        (broken_chaining, 2),
    ],
)
def test_the_mutant_is_caught(mutate, invariant, the_invariants_hold, monkeypatch):
    """The invariants' test fails on the assertion that matches the mutant."""
    mutate(monkeypatch)
    with pytest.raises(AssertionError, match=rf"^invariant {invariant}:"):
        the_invariants_hold()
