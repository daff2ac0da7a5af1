"""Talk to any model, under an answer contract and a hard budget."""

from contracts._cards.card import ModelCard, Prices, builtin_cards, load_card
from contracts._cards.prices import list_prices
from contracts._check import CardCheck, check_card
from contracts._conversation.tasks import Limits, Question, Task, Tool
from contracts._errors import CardError, ContractsError, RunStopped
from contracts._providers.provider import Exchange, Provider
from contracts._run.journal.transcript import Transcript
from contracts._run.preview import Preview, preview
from contracts._run.running import RunResult, check_ready, run_tasks

__all__ = [
    "CardCheck",
    "CardError",
    "ContractsError",
    "Exchange",
    "Limits",
    "ModelCard",
    "Preview",
    "Prices",
    "Provider",
    "Question",
    "RunResult",
    "RunStopped",
    "Task",
    "Tool",
    "Transcript",
    "builtin_cards",
    "check_card",
    "check_ready",
    "list_prices",
    "load_card",
    "preview",
    "run_tasks",
]
