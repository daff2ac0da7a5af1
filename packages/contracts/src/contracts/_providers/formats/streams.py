"""Splits a body of server-sent events, which a server may send whether or not it was asked to."""

from contracts._providers.json_values import Json, load


def is_stream(raw: bytes) -> bool:
    return raw.lstrip().startswith((b"event:", b"data:", b"id:", b"retry:", b":"))


def events_in(raw: bytes) -> list[Json]:
    """Each event's data. Gateways end any stream with OpenAI's ``[DONE]``."""
    import httpx2

    response = httpx2.Response(
        200,
        headers={"content-type": "text/event-stream"},
        content=raw + b"\n\n",
        request=httpx2.Request("POST", "/"),
    )
    data = (event.data.strip() for event in httpx2.EventSource(response, max_event_size=None))
    return [load(text) for text in data if text not in ("", "[DONE]")]
