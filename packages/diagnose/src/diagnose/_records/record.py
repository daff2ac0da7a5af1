"""One household's conversation and answers, as `pilot run` or PolicyBench's script stored it."""

import math
from collections.abc import Mapping
from itertools import islice
from typing import Any

import attrs

from diagnose import _legacy
from diagnose._records.searches import Search

FORMAT = 1
CALCULATOR = "calculate_household"
# It comes with a calculator under the old law, in whose calls the model sets the change.
PARAMETER_FINDER = "find_parameters"

# The model's own outcomes. The others are not its doing, and the next start takes them up again.
STANDING = ("complete", "incomplete", "turn_limit", "truncated", "refused", "context_overflow")
WAITING = ("provider_error", "budget_stop", "harness_error")

UNKNOWN_MODEL = "unknown model"


class RecordError(Exception):
    """A record is damaged, or comes from a later release. The message names it and the cause."""


class RunError(RecordError):
    """A run or a predictions file cannot be scored as it is. The message says why."""


@attrs.frozen
class ToolCall:
    """`arguments` is the model's own text; `result` is None for a call that submits answers."""

    name: str
    arguments: str = ""
    result: Mapping[str, Any] | None = None
    turn: int = 0

    @property
    def successful(self) -> bool:
        return self.result is not None and isinstance(self.result.get("results"), Mapping)


@attrs.frozen(kw_only=True)
class Turn:
    """One reply of the model.

    `server` is the address that answered, `response_model` the name that it gave for the model, and
    `provider` the host that a router such as OpenRouter passed the request to.
    """

    index: int = 0
    kind: str = "open"
    finish_reason: str | None = None
    content: str | None = None
    calls: tuple[ToolCall, ...] = ()
    truncated_and_retried: bool = False
    total_cost_usd: float | None = None
    response_model: str | None = None
    server: str | None = None
    provider: str | None = None


@attrs.frozen(kw_only=True)
class Totals:
    """What one conversation used. `cost_usd` is None where the price is not known.

    It includes two worst cases, which are not bills: `estimated_cost_usd`, for replies that came
    without their usage, and `unsettled_cost_usd`, for requests that were lost.
    """

    model_turns: int = 0
    truncation_retries: int = 0
    tool_calls: int = 0
    tool_errors: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    reasoning_tokens: int = 0
    cached_prompt_tokens: int = 0
    cache_write_prompt_tokens: int = 0
    cost_usd: float | None = None
    estimated_cost_usd: float = 0.0
    unsettled_cost_usd: float = 0.0
    model_seconds: float = 0.0
    tool_seconds: float = 0.0


@attrs.frozen(kw_only=True)
class Attempt:
    """An earlier conversation about the same household, which was paid for and abandoned."""

    status: str | None = None
    totals: Totals = Totals()


@attrs.frozen(kw_only=True)
class Part:
    """One of a record's conversations. It has so many of the record's `turns` and `messages`."""

    variables: tuple[str, ...]
    status: str | None = None
    cap_hit: bool = False
    turns: int = 0
    messages: int = 0


@attrs.frozen(kw_only=True)
class Record:
    """What a model was asked about one household, what it did, and what it answered.

    `explained_by` is `calculations` where the model had the calculator, and otherwise `working`.
    `tools` names those that it was offered, where the record says.
    `parts` are its conversations, if the outputs were asked a few at a time.
    `lines` holds each output's worksheet, in an arm that asks for one.
    `absent` names the outputs that a predictions file does not show to have been asked: they have
    no row, or only an error that was not the model's doing. `model_assumed` is true of a record of
    PolicyBench's that names no model, and is taken for that of its first pilot.
    `renames` is set by rescoring: what the variables in its calls are called on the upgraded board.
    """

    scenario_id: str
    status: str
    model: str = _legacy.FIRST_MODEL
    arm: str = "pe"
    error: str | None = None
    variables: tuple[str, ...] = ()
    predictions: Mapping[str, float | None] = attrs.Factory(dict)
    explanations: Mapping[str, str | None] = attrs.Factory(dict)
    lines: Mapping[str, Mapping[str, float]] = attrs.Factory(dict)
    turns: tuple[Turn, ...] = ()
    messages: tuple[Any, ...] = attrs.field(default=(), repr=False)
    cap_hit: bool = False
    parts: tuple[Part, ...] = ()
    totals: Totals = Totals()
    prior_attempts: tuple[Attempt, ...] = ()
    wall_seconds: float | None = None
    simulated: bool = False
    prompt_source: str | None = None
    contract: str | None = None
    board_prompt_sha256: str | None = None
    given_label: str | None = None
    tools: tuple[str, ...] | None = None
    explained_by: str = attrs.Factory(lambda self: _explained_by(self), takes_self=True)
    searches: tuple[Search, ...] = ()
    blocked_domains: tuple[str, ...] = _legacy.BLOCKED_DOMAINS
    absent: tuple[str, ...] = ()
    model_assumed: bool = False
    renames: Mapping[str, str | None] = attrs.Factory(dict)

    @property
    def label(self) -> str:
        """The model and arm in one name, which no board row can be mistaken for."""
        return self.given_label or _legacy.label_of(self.model, self.arm)

    @property
    def stands(self) -> bool:
        """Whether the status is the model's own outcome, and so counts in the score."""
        return self.status in STANDING

    @property
    def served_models(self) -> tuple[str, ...]:
        """The names that the server gave to the models that replied."""
        return tuple(dict.fromkeys(t.response_model for t in self.turns if t.response_model))

    @property
    def price_usd(self) -> float | None:
        """What the model's replies cost, without failed requests. None if that is not known."""
        totals = self.totals
        if totals.cost_usd is None or totals.estimated_cost_usd:
            return None
        replies = [turn.total_cost_usd for turn in self.turns if turn.total_cost_usd is not None]
        if replies and len(replies) == len(self.turns):
            # The total is kept to the digit where nothing else is in it.
            paid = math.fsum(replies)
            return totals.cost_usd if abs(totals.cost_usd - paid) < 1e-6 else paid
        return totals.cost_usd - totals.unsettled_cost_usd

    @property
    def contaminated(self) -> bool:
        """Whether a web search may have shown the model the references."""
        return any(each.may_have_found_references(self.blocked_domains) for each in self.searches)

    @property
    def calls(self) -> tuple[ToolCall, ...]:
        """Every call of every function, in order."""
        return tuple(call for turn in self.turns for call in turn.calls)

    @property
    def calculations(self) -> tuple[ToolCall, ...]:
        """The calls of the calculator, in order, failed ones included."""
        return tuple(call for call in self.calls if call.name == CALCULATOR)

    @property
    def conversations(self) -> tuple["Record", ...]:
        """A record for each of the `parts`, with only its outputs, status, turns and messages."""
        turns, messages = iter(self.turns), iter(self.messages)
        return tuple(
            attrs.evolve(
                self,
                variables=part.variables,
                status=part.status or self.status,
                cap_hit=part.cap_hit,
                turns=tuple(islice(turns, part.turns)),
                messages=tuple(islice(messages, part.messages)),
                parts=(),
            )
            for part in self.parts
        ) or (self,)

    def about(self, key: str) -> "Record":
        """The conversation that asked for this output, in which the model saw no other."""
        return next((each for each in self.conversations if key in each.variables), self)


def _explained_by(record: Record) -> str:
    if record.tools is None:
        return "calculations" if _legacy.had_calculator(record.arm) else "working"
    return "calculations" if CALCULATOR in record.tools else "working"
