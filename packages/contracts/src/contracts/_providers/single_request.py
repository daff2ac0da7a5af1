"""The bytes of a request that stands alone, for experiments that are no conversation."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from attrs import evolve, field, frozen

from contracts._cards.card import ModelCard
from contracts._conversation.messages import Function
from contracts._prices.rates import with_price_ceiling
from contracts._providers.formats import adapter_for
from contracts._providers.formats.adapter import RequestSettings


@frozen(kw_only=True)
class Departure:
    """One way in which a request is not what was asked for."""

    setting: str
    detail: str


@frozen(kw_only=True)
class SingleRequest:
    """A request for `Provider.send`.

    Attributes
    ----------
    body
        Its bytes, with sorted keys, so that anyone can build them again.
    settings, extra
        The settings as they are sent, and the card's further fields as they are spelled.
    departures
        What the API could not take as it was asked for, and what the card adds or is denied.
    """

    body: bytes = field(repr=False)
    settings: RequestSettings
    extra: Mapping[str, Any] = field(hash=False)
    departures: tuple[Departure, ...]


def single_request(
    card: ModelCard,
    prompt: str,
    *,
    function: Function,
    settings: RequestSettings,
    system: str | None = None,
) -> SingleRequest:
    """One prompt and one function that the model is free to call. Nothing is stored or streamed."""
    adapter = adapter_for(card)
    changes, extra = adapter.changes(settings), with_price_ceiling(card, adapter.extra())
    sent = evolve(settings, **{name: value for name, (value, _) in changes.items()})
    body = adapter.single_body(prompt, system or None, function, sent)
    departures = [Departure(setting=name, detail=why) for name, (_, why) in changes.items()]
    if card.system:
        departures.append(Departure(setting="system", detail="the card's prompt is not sent"))
    text = json.dumps(_merged(body, extra), sort_keys=True, separators=(",", ":"), default=dict)
    return SingleRequest(
        body=text.encode(),
        settings=sent,
        extra=extra,
        departures=(*departures, *_departures(body, extra, "")),
    )


def _departures(body: Mapping[str, Any], extra: Mapping[str, Any], at: str) -> Iterator[Departure]:
    for name, value in extra.items():
        if name not in body:
            yield Departure(setting=at + name, detail="added by the model's card")
        elif isinstance(value, Mapping) and isinstance(body[name], Mapping):
            yield from _departures(body[name], value, f"{at}{name}.")
        elif value != body[name]:
            yield Departure(
                setting=at + name, detail="the protocol's value is sent, not the card's"
            )


def _merged(body: Mapping[str, Any], extra: Mapping[str, Any]) -> dict[str, Any]:
    """The body with the card's further fields. Where both have one, the body's stands."""
    merged = {**extra, **body}
    for name in body.keys() & extra.keys():
        if isinstance(body[name], Mapping) and isinstance(extra[name], Mapping):
            merged[name] = _merged(body[name], extra[name])
    return merged
