"""The provider's own web search, on the three APIs that have one."""

import json

import pytest
from attrs import evolve
from talking import (
    ANSWERS,
    CHAT,
    GEMINI,
    MESSAGES,
    RESPONSES,
    add,
    answer,
    billed,
    make_task,
    on,
    outputs,
    play,
    start,
)

from contracts import CardError, WebSearch, check_ready, preview, read_journal
from contracts._conversation.machine import Conversation
from contracts._conversation.tasks import Limits
from contracts._providers.formats import adapter_for
from contracts._providers.outgoing import Outgoing
from contracts.simulation import Fault, Reply, StandIn

SEARCH = WebSearch(blocked_domains=["github.com"], max_searches=3, allow_unbounded=True)
FOUND = {"one plus two": ["https://sums.example/3", "https://gist.github.com/key"], "odd": []}
on_searching_paths = on("responses", "stateless", "messages", "gemini")


def searching(name="one", **changes):
    return make_task(name, web_search=SEARCH, **changes)


def queries(record):
    return [query for search in record["searches"] for query in search["queries"]]


@on_searching_paths
@pytest.mark.parametrize("tools", [{}, {"tools": ()}], ids=["with a tool", "alone"])
def test_searches_are_offered_billed_and_recorded(card, tools):
    """The first request leaves the model free to search, and the bill has the fees."""
    played = play(card, [answer(card, searches=FOUND)], [searching(**tools)])
    (request,), record = played.requests, played.record
    assert (request.web_search, request.forced, record["predictions"]) == (True, None, ANSWERS)
    assert (queries(record), record["totals"]["web_searches"]) == (list(FOUND), 2)
    assert played.result.spent_usd == pytest.approx(billed(played.server, card))
    fee = 0.014 if card.api == "gemini" else 0.01
    tokens_alone = evolve(played.server.bills[0], searches=0)
    played.server.bills[0] = tokens_alone
    assert played.result.spent_usd - billed(played.server, card) == pytest.approx(2 * fee)


@on("responses", "messages")
def test_domains_are_blocked_and_searches_limited(card):
    """The sources that remain are in the record."""
    script = [answer(card, searches=FOUND | {"third": [], "fourth": []})]
    record = play(card, script, [searching()]).record
    urls = [source["url"] for search in record["searches"] for source in search["sources"]]
    assert (urls, len(queries(record))) == (["https://sums.example/3"], 3)


def test_gemini_gives_sources_with_a_text_answer():
    """It can block nothing, and a query that it reports twice is billed once."""
    card = evolve(GEMINI, contract="json")
    record = play(card, [answer(card, searches=FOUND)], [searching()]).record
    urls = [source["url"] for search in record["searches"] for source in search["sources"]]
    assert (urls, record["totals"]["web_searches"]) == (FOUND["one plus two"], 2)


@on_searching_paths
def test_searches_beside_calls_go_back_in_the_history(card, tmp_path):
    """The conversation goes on after a stop, and the journal alone gives the same record."""
    script = [add(searches=FOUND), Fault("no_credit"), answer(card, searches={"later": []})]
    with StandIn(script) as server:
        *_, result = (start(server, card, [searching()], journal=tmp_path / "j") for _ in range(2))
    record = result.transcripts[0].to_record()
    assert (queries(record), server.rejections) == ([*FOUND, "later"], [])
    assert read_journal(tmp_path / "j").transcripts[0].to_record() == record


def test_a_paused_turn_is_continued_as_it_is():
    """No user text is added, no turn is spent, and the waiting search's results come later."""
    paused = Reply("Searching.", searches=FOUND, finish="paused")
    played = play(MESSAGES, [paused, answer(MESSAGES)], [searching()])
    assert played.requests[1].body["messages"][-1]["role"] == "assistant"
    totals = played.record["totals"]
    assert (played.status, totals["model_turns"], totals["continuations"]) == ("complete", 1, 1)


def test_a_turn_is_continued_three_times_at_most():
    """The fourth pause spends a turn and is nudged, without the search that never ran."""
    script = [Reply(searches={f"query {n}": []}, finish="paused") for n in range(4)]
    played = play(MESSAGES, [*script, answer(MESSAGES)], [searching()])
    roles = [request.body["messages"][-1]["role"] for request in played.requests]
    assert roles == ["user", "assistant", "assistant", "assistant", "user"]
    assert b"query 3" not in played.requests[-1].raw and "query 3" in queries(played.record)


def test_a_search_in_a_streamed_reply():
    """A reply at the ceiling is streamed. The searches of the one cut off count too."""
    script = [Reply(finish="length", searches={"first": []}), answer(MESSAGES, searches=FOUND)]
    played = play(MESSAGES, script, [searching()])
    assert queries(played.record) == ["first", *FOUND]
    assert played.result.spent_usd == pytest.approx(billed(played.server, MESSAGES))


def test_a_guess_before_a_search_is_not_the_answer():
    """Messages gives the text before and after a search in one reply."""
    content = [
        {"type": "text", "text": outputs({"total": 99})},
        {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"query": "sum"}},
        {"type": "web_search_tool_result", "tool_use_id": "s", "content": []},
        {"type": "text", "text": outputs(ANSWERS)},
    ]
    reply = Fault(status=200, body={"content": content, "stop_reason": "end_turn"})
    assert play(MESSAGES, [reply], [searching()]).record["predictions"] == ANSWERS


@on("responses", "gemini")
def test_turns_that_only_search_count_toward_the_cap(card):
    """After eight the answer is forced, and none of them is a calculation turn."""
    script = [Reply(searches={"again": []})] * 8 + [answer(card)]
    played = play(card, script, [searching(tools=())])
    assert [request.forced for request in played.requests] == [None] * 8 + ["submit_outputs"]
    assert (played.record["cap_hit"], played.record["tool_turns"]) == (True, 0)


@on("responses", "messages")
def test_the_cap_holds_with_the_dearest_searches(card):
    """Every search is used, with 20,000 tokens of results that each later one reads again."""
    most = answer(
        card, searches=dict.fromkeys("abc", ()), input_tokens=125_000, output_tokens=16_384
    )
    tasks = [searching(str(number)) for number in range(20)]
    played = play(card, lambda request: most, tasks, budget_usd=6, reserve_usd=0)
    assert 1 < billed(played.server, card) <= 6
    assert preview(card, tasks[:1]).reserve_usd > played.result.transcripts[0].cost_usd


def test_where_there_is_no_search_or_no_bound():
    """Chat Completions is refused, and Gemini under a budget needs the flag."""
    chat, gemini = (evolve(card, base_url="http://127.0.0.1:9") for card in (CHAT, GEMINI))
    with pytest.raises(CardError, match="no web search"):
        check_ready(chat, budget_usd=None, web_search=SEARCH)
    with pytest.raises(CardError, match=r"not a hard cap.*--allow-unbounded-search"):
        play(GEMINI, [], [make_task(web_search=WebSearch())])
    check_ready(gemini, budget_usd=None, web_search=WebSearch())


def test_a_request_that_may_search_has_900_seconds():
    """A card's longer timeout stands."""
    cards = (RESPONSES, evolve(RESPONSES, timeout_seconds=2000))
    requests = ((c, Conversation(c, searching(), Limits()).request()) for c in cards)
    assert [Outgoing.of(r, adapter_for(c)).timeout_seconds for c, r in requests] == [900, 2000]


def test_each_search_tool_has_the_fields_of_its_sdk():
    """The SDKs' own types take what is sent. OpenAI's lacks blocked_domains, so that is left."""
    from anthropic.types import WebSearchTool20260209Param
    from google.genai import types
    from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming

    def body(card):
        return json.loads(preview(card, [searching()]).bodies["one"])

    assert body(MESSAGES)["tools"][-1].keys() <= WebSearchTool20260209Param.__annotations__.keys()
    assert body(RESPONSES).keys() <= ResponseCreateParamsNonStreaming.__annotations__.keys()
    assert types.Tool(**body(GEMINI)["tools"][-1]).google_search is not None
    assert types.ToolConfig(**body(GEMINI)["toolConfig"]).include_server_side_tool_invocations
