"""Single requests, and where the key may and may not go."""

import asyncio
import json
import logging
import subprocess
import sys

import pytest
from attrs import evolve
from talking import CHAT, NO_WAITING, Adder, add, billed, make_task, on_every_api

from contracts import (
    CardError,
    ContractsError,
    Function,
    Provider,
    RequestSettings,
    check_ready,
    preview,
    run_tasks,
    single_request,
)
from contracts.simulation import Call, Fault, Reply, StandIn

KEY = "sk-test/0123456789abcdef"


@pytest.fixture
def keyed(monkeypatch):
    monkeypatch.setenv("TEST_KEY", KEY)
    return lambda server, card: evolve(server.card(card), key_variable="TEST_KEY")


def send(card, count=1):
    """A valid body in a spelling that no JSON writer would choose."""
    body = json.loads(preview(card, [make_task()]).bodies["one"].replace(b"Task", "Tâche".encode()))
    raw = json.dumps(body, indent=3, ensure_ascii=False).encode() + b"\n"

    async def main():
        async with Provider(card) as provider:
            return provider, await asyncio.gather(*(provider.send(raw) for _ in range(count)))

    return raw, *asyncio.run(main())


@on_every_api
def test_exact_bytes_go_once_each(card):
    """Concurrent sends get their own responses, priced as billed and under the worst case."""
    with StandIn(lambda request: Reply("Hello.", delay=0.01)) as server:
        raw, provider, exchanges = send(server.card(card), 3)
    assert [request.raw for request in server.requests] == [raw] * 3
    assert len({each.body for each in exchanges}) == 3
    assert provider.base_url.startswith(server.url)
    assert {(e.status, e.error, e.stop, e.estimated) for e in exchanges} == {
        (200, None, None, False)
    }
    assert sum(each.cost_usd for each in exchanges) == pytest.approx(billed(server, card))
    assert provider.worst_case_usd(raw, 16) > exchanges[0].cost_usd


@on_every_api
def test_trouble_is_returned_and_not_retried(card):
    """An HTTP error keeps its body, a redirect is not followed, and a lost reply is estimated."""
    with StandIn([Fault(), Fault("redirect"), Fault("drop")]) as server:
        raw, provider, (error,) = send(server.card(card))
        (redirect,), (lost,) = (send(server.card(card))[2] for _ in range(2))
    assert (error.status, error.cost_usd, error.stop, redirect.status) == (500, 0, None, 307)
    assert "error" in json.loads(error.body)
    assert (lost.status, lost.body, lost.estimated) == (None, None, True)
    assert "connection was lost" in lost.error and lost.cost_usd == provider.worst_case_usd(raw)


@on_every_api
def test_an_echoed_key_is_flagged(card, keyed):
    """The body stays as it came, so that the caller can withhold it; the message has no key."""
    with StandIn([Fault("bad_key")]) as server:
        raw, provider, (exchange,) = send(keyed(server, card))
    assert provider.reveals_key(exchange.body) and not provider.reveals_key(raw)
    assert "refused the key" in exchange.stop and KEY not in exchange.stop + repr(exchange)


@on_every_api
def test_no_key_reaches_a_file_a_log_or_a_message(card, keyed, tmp_path, caplog):
    """Not from a reply, an error in any spelling, a tool's result or a tool's exception."""
    caplog.set_level(logging.DEBUG)
    escaped = json.dumps({"error": {"message": f"{'x' * 480} {KEY}"}}).replace("/", r"\/")
    masked = {"error": {"message": "Incorrect key: sk-test/0123********cdef."}}
    script = [
        *(add(text=f"Your key is {KEY}."), add()),
        *(Fault(body=escaped), Fault(status=200, body=f"<p>{KEY}</p>"), Fault(body=masked)),
        Fault("bad_key"),
    ]
    results = iter([{"environment": KEY}])

    async def leaky(arguments):
        if result := next(results, None):
            return result
        raise RuntimeError(f"Bearer {KEY}")

    tasks = [make_task(name, tool=evolve(Adder().tool, run=leaky)) for name in "abc"]
    with StandIn(script) as server:
        options = {"budget_usd": 50, "journal": tmp_path / "j", "workers": 1, "limits": NO_WAITING}
        result = asyncio.run(run_tasks(keyed(server, card), tasks, **options))
    assert KEY in str(server.requests[0].headers) and len(result.transcripts) == 3
    records = json.dumps([each.to_record() for each in result.transcripts])
    for text in ((tmp_path / "j").read_text(), records, repr(result), caplog.text):
        assert "sk-test" not in text and "89abcdef" not in text


@on_every_api
def test_another_providers_key_is_not_sent(card, monkeypatch):
    """A card with its own address and no key variable sends none of the environment's keys."""
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "GOOGLE_API_KEY"):
        monkeypatch.setenv(name, KEY)
    with StandIn([Reply("Hello.")]) as server:
        send(server.card(card))
    assert KEY not in str(server.requests[0].headers)


def test_a_missing_key_is_found_before_anything_is_written(tmp_path):
    """By each of the three ways in."""
    run = run_tasks(CHAT, [make_task()], budget_usd=1, journal=tmp_path / "journal")
    for attempt in (
        lambda: asyncio.run(run),
        lambda: check_ready(CHAT, budget_usd=1),
        lambda: Provider(CHAT),
    ):
        with pytest.raises(CardError, match="set OPENAI_API_KEY"):
            attempt()
    assert list(tmp_path.iterdir()) == []


def test_importing_the_package_loads_no_sdk():
    """Nor the price list or an HTTP library."""
    code = "import contracts, sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"openai", "anthropic", "google.genai", "httpx2", "genai_prices"} & set(loaded)


@on_every_api
def test_a_local_server_is_reached_without_the_proxy(card, monkeypatch):
    """The stand-in and a local model work in an office that sets one."""
    with StandIn([]) as proxy, StandIn([Reply("Hello.")]) as server:
        monkeypatch.setenv("ALL_PROXY", proxy.url)
        assert send(server.card(card))[2][0].status == 200


def test_an_unusable_proxy_is_named(monkeypatch):
    """Before any request, and without its password."""
    monkeypatch.setenv("ALL_PROXY", "gopher://me:secret@127.0.0.1:1")
    with pytest.raises(ContractsError, match="ALL_PROXY cannot be used") as raised:
        asyncio.run(Provider(evolve(CHAT, base_url="https://model.invalid/v1")).__aenter__())
    assert "secret" not in str(raised.value)


@on_every_api
def test_an_exchange_says_whose_doing_it_was(card):
    """A single request is valid on each API, and nobody has to read a wire format again."""
    function = Function("act", "Act.", {"type": "object", "properties": {}})
    settings = RequestSettings(max_output_tokens=500)
    request = single_request(card, "Go.", function=function, settings=settings, system="Be brief.")

    async def exchange(server):
        async with Provider(server.card(evolve(card, contract="json"))) as provider:
            return [await provider.send(request.body, 500) for _ in script]

    script = [
        Reply("<think>Hm.</think>Done.", calls=[Call("act")]),
        Fault("ollama_malformed_call"),
        Reply("Do", finish="a_reason_of_next_year"),
        *map(Fault, ("xai_filter", "garbage", "vllm_small_window")),
    ]
    with StandIn(script) as server:
        said, malformed, *faults = asyncio.run(exchange(server))
    assert (server.requests[0].system, server.requests[0].required) == ("Be brief.", False)
    assert (said.reply.text, said.reply.calls[0].name, said.fault) == ("Done.", "act", None)
    assert malformed.reply.finish == "malformed_call"
    assert [e.fault for e in faults] == ["unavailable", "refused", "unreadable", "card_too_large"]
    assert [bool(e.stop) for e in faults] == [False, False, False, True]
