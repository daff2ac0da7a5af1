"""One household's conversation and answers, as `pilot run` or PolicyBench's script stored it."""

import functools
import json
import math
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

from diagnose import _legacy
from diagnose._records.searches import Search

if TYPE_CHECKING:
    import cattrs

FORMAT = 1
MAX_BYTES = 256 * 2**20
CALCULATOR = "calculate_household"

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
class Record:
    """What a model was asked about one household, what it did, and what it answered.

    `explained_by` is `calculations` where the model had the calculator, and otherwise `working`.
    `tools` names those that it was offered, where the record says.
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
    totals: Totals = Totals()
    prior_attempts: tuple[Attempt, ...] = ()
    wall_seconds: float | None = None
    simulated: bool = False
    prompt_source: str | None = None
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


def _explained_by(record: Record) -> str:
    if record.tools is None:
        return "calculations" if _legacy.had_calculator(record.arm) else "working"
    return "calculations" if CALCULATOR in record.tools else "working"


def read_record(
    source: str | os.PathLike[str] | Mapping[str, Any], *, model: str | None = None
) -> Record:
    """Read a record from its file, or from its parsed JSON. Unknown fields pass.

    `model` says whose it is if the record does not. With neither, it is the `unknown model`'s.
    """
    import cattrs

    name = "The record" if isinstance(source, Mapping) else os.fspath(source)
    try:
        given = isinstance(source, Mapping)
        content = _of_known_format(source, name) if given else load_json(Path(name))
        whose = _whose(content, model) | {"given_label": content.get("label")}
        record = _converter().structure({**content, **whose}, Record)
    except cattrs.BaseValidationError as error:
        problems = cattrs.transform_error(error, format_exception=_describe)
        raise RecordError(f"{name} is damaged: {'; '.join(problems[:5])}") from error
    except (OSError, ValueError, OverflowError, RecursionError) as error:
        raise RecordError(f"{name} is damaged: {error}") from error
    if record.status not in STANDING + WAITING:
        raise RecordError(f"{name} is damaged: {record.status!r} is not a status")
    if record.stands and "predictions" not in content:
        raise RecordError(f"{name} is damaged: it has ended, yet holds no predictions")
    return attrs.evolve(record, turns=tuple(map(_with_numbered_calls, record.turns)))


def _whose(content: Mapping[str, Any], model: str | None) -> dict[str, Any]:
    if content.get("model") is not None:
        return {}
    if model is None and _legacy.is_policybenchs(content):
        return {"model": _legacy.FIRST_MODEL, "model_assumed": True}
    return {"model": model or UNKNOWN_MODEL}


def load_json(path: Path, newest: int = FORMAT) -> Mapping[str, Any]:
    """A stored JSON object, of a format that this release reads."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"it is larger than {MAX_BYTES // 2**20} MB")
    return _of_known_format(json.loads(path.read_bytes()), str(path), newest)


def _of_known_format(content: object, name: str, newest: int = FORMAT) -> Mapping[str, Any]:
    if not isinstance(content, Mapping):
        raise ValueError("it is not a JSON object")
    found = content.get("format", FORMAT)
    if not isinstance(found, int):
        raise ValueError(f"its format is {found!r}, not a whole number")
    if found > newest:
        raise RecordError(
            f"{name} has format {found}, and this release reads up to {newest}. "
            "Upgrade policybench-diagnose."
        )
    return content


def _with_numbered_calls(turn: Turn) -> Turn:
    if not turn.index or not turn.calls:
        return turn
    return attrs.evolve(turn, calls=tuple(attrs.evolve(c, turn=turn.index) for c in turn.calls))


def _describe(error: BaseException, _expected: type | None) -> str:
    return "missing" if isinstance(error, KeyError) else str(error)


def _only(kind: type, wanted: str) -> Callable[[Any, Any], Any]:
    def check(value: Any, _: Any) -> Any:
        if not isinstance(value, kind):
            raise ValueError(f"expected {wanted}, found {value!r:.40}")
        return value

    return check


def _number(value: Any, kind: Any) -> Any:
    if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
        raise ValueError(f"expected a number, found {value!r:.40}")
    return kind(value)


def _optional_number(value: Any, _: Any) -> float | None:
    # Python's JSON writer stores a value that is missing as NaN.
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return None
    return float(_number(value, float))


def _raw_json(value: Any, _: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


@functools.cache
def _converter() -> "cattrs.Converter":
    """A converter that coerces nothing: by default it would read "false" as true."""
    import cattrs
    from cattrs.gen import make_dict_structure_fn, override

    converter = cattrs.Converter()
    converter.register_structure_hook(str, _only(str, "text"))
    converter.register_structure_hook(bool, _only(bool, "true or false"))
    converter.register_structure_hook(int, _number)
    converter.register_structure_hook(float, _number)
    converter.register_structure_hook_func(lambda kind: kind == float | None, _optional_number)

    def null_means_absent(kind: type) -> Callable[[Any, Any], Any]:
        special: dict[str, Any] = {"arguments": override(struct_hook=_raw_json)}
        structure: Any = make_dict_structure_fn(kind, converter, **special)
        an_object = _only(Mapping, "an object")
        return lambda value, _: structure(
            {key: item for key, item in an_object(value, _).items() if item is not None}, kind
        )

    converter.register_structure_hook_factory(attrs.has, null_means_absent)
    return converter
