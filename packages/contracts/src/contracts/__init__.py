"""Talk to any model, under an answer contract and a hard budget."""

from contracts._cards import ModelCard, Prices, builtin_cards, load_card
from contracts._errors import CardError, ContractsError, RunStopped

__all__ = [
    "CardError",
    "ContractsError",
    "ModelCard",
    "Prices",
    "RunStopped",
    "builtin_cards",
    "load_card",
]
