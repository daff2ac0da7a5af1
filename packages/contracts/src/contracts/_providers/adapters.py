"""One adapter for each wire format. An adapter translates and decides nothing."""

from contracts._cards.card import Api, ModelCard
from contracts._providers.chat import ChatAdapter
from contracts._providers.common import Adapter
from contracts._providers.gemini import GeminiAdapter
from contracts._providers.messages import MessagesAdapter
from contracts._providers.responses import ResponsesAdapter

_ADAPTERS: dict[Api, type[Adapter]] = {
    "responses": ResponsesAdapter,
    "chat": ChatAdapter,
    "messages": MessagesAdapter,
    "gemini": GeminiAdapter,
}


def adapter_for(card: ModelCard) -> Adapter:
    return _ADAPTERS[card.api](card)
