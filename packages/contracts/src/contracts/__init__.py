"""Talk to any model, under an answer contract and a hard budget."""

from contracts._cards.access import server_of
from contracts._cards.card import ModelCard, Prices, vendor_of
from contracts._cards.catalogue import builtin_cards, find_models, is_same_model
from contracts._cards.loading import cards_for, load_card
from contracts._check import CardCheck, check_card
from contracts._conversation.answers import ParsedAnswer, read_answers
from contracts._conversation.messages import Function, ModelReply
from contracts._conversation.parts import parts_of
from contracts._conversation.tasks import Limits, Question, Task, Tool, WebSearch
from contracts._directory.cell_start import CellStart, CellSummary
from contracts._directory.checks import contradictions, cost_problems
from contracts._directory.concealing import Concealer
from contracts._directory.contents import DirectoryContents, last_budget, read_directory
from contracts._directory.files import claimed, read_stored_as, write_json, write_whole
from contracts._directory.forecast import CellCost, Forecast
from contracts._directory.places import CellRecord, folder_name
from contracts._directory.run import RunDirectory
from contracts._directory.sealing import SealedFolder
from contracts._directory.start import Start, Summary
from contracts._errors import CardError, ContractsError, RunStopped
from contracts._journal.reading import Tally
from contracts._journal.transcript import Transcript
from contracts._prices.rates import list_prices
from contracts._problems import Problems, did_you_mean
from contracts._providers.formats.adapter import RequestSettings
from contracts._providers.provider import Exchange, Provider
from contracts._providers.single_request import Departure, SingleRequest, single_request
from contracts._run.cell import Cell, RunResult, StudyResult
from contracts._run.preview import Preview, preview
from contracts._run.replay import JournalContents, read_journal
from contracts._run.running import check_ready, run_study, run_tasks
from contracts._run.stop import Stop
from contracts._run.throttle import Rate
from contracts._settings import Rule, read_settings

__all__ = [
    "CardCheck",
    "CardError",
    "Cell",
    "CellCost",
    "CellRecord",
    "CellStart",
    "CellSummary",
    "Concealer",
    "ContractsError",
    "Departure",
    "DirectoryContents",
    "Exchange",
    "Forecast",
    "Function",
    "JournalContents",
    "Limits",
    "ModelCard",
    "ModelReply",
    "ParsedAnswer",
    "Preview",
    "Prices",
    "Problems",
    "Provider",
    "Question",
    "Rate",
    "RequestSettings",
    "Rule",
    "RunDirectory",
    "RunResult",
    "RunStopped",
    "SealedFolder",
    "SingleRequest",
    "Start",
    "Stop",
    "StudyResult",
    "Summary",
    "Tally",
    "Task",
    "Tool",
    "Transcript",
    "WebSearch",
    "builtin_cards",
    "cards_for",
    "check_card",
    "check_ready",
    "claimed",
    "contradictions",
    "cost_problems",
    "did_you_mean",
    "find_models",
    "folder_name",
    "is_same_model",
    "last_budget",
    "list_prices",
    "load_card",
    "parts_of",
    "preview",
    "read_answers",
    "read_directory",
    "read_journal",
    "read_settings",
    "read_stored_as",
    "run_study",
    "run_tasks",
    "server_of",
    "single_request",
    "vendor_of",
    "write_json",
    "write_whole",
]
