"""One adapter for each wire format. An adapter translates, and decides nothing."""

from contracts._cards.card import ModelCard
from contracts._cards.vendors import Api
from contracts._providers.formats.adapter import Adapter
from contracts._providers.formats.chat import ChatAdapter
from contracts._providers.formats.gemini import GeminiAdapter
from contracts._providers.formats.messages import MessagesAdapter
from contracts._providers.formats.responses import ResponsesAdapter

_ADAPTERS: dict[Api, type[Adapter]] = {
    "responses": ResponsesAdapter,
    "chat": ChatAdapter,
    "messages": MessagesAdapter,
    "gemini": GeminiAdapter,
}


def adapter_for(card: ModelCard) -> Adapter:
    return _ADAPTERS[card.api](card)
