"""One adapter for each wire format. An adapter translates and decides nothing."""

from contracts._adapters._chat import ChatAdapter
from contracts._adapters._common import Adapter
from contracts._adapters._gemini import GeminiAdapter
from contracts._adapters._messages import MessagesAdapter
from contracts._adapters._responses import ResponsesAdapter
from contracts._cards import Api, ModelCard

_ADAPTERS: dict[Api, type[Adapter]] = {
    "responses": ResponsesAdapter,
    "chat": ChatAdapter,
    "messages": MessagesAdapter,
    "gemini": GeminiAdapter,
}


def adapter_for(card: ModelCard) -> Adapter:
    return _ADAPTERS[card.api](card)
