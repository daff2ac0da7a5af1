"""One household's conversation and answers, as `pilot run` or PolicyBench's script stored it."""

import functools
import json
import math
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

if TYPE_CHECKING:
    import cattrs

FORMAT = 1
MAX_BYTES = 256 * 2**20
CALCULATOR = "calculate_household"

# The model's own outcomes. The others are not its doing, and the next start takes them up again.
STANDING = ("complete", "incomplete", "turn_limit", "truncated", "refused", "context_overflow")
WAITING = ("provider_error", "budget_stop", "harness_error")

_LABEL_SUFFIXES = {"none": "", "pe": "+pe-tool"}


class RecordError(Exception):
    """A record is damaged, or comes from a later release. The message names it and the cause."""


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
    index: int = 0
    kind: str = "open"
    finish_reason: str | None = None
    content: str | None = None
    calls: tuple[ToolCall, ...] = ()
    truncated_and_retried: bool = False
    total_cost_usd: float | None = None


@attrs.frozen(kw_only=True)
class Totals:
    """`cost_usd` is None where the model has no price, or the record does not say.

    It includes the estimated and unsettled costs, which are worst cases and not bills.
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
    status: str | None = None
    totals: Totals = Totals()


@attrs.frozen(kw_only=True)
class Record:
    """What a model was asked about one household, what it did, and what it answered."""

    scenario_id: str
    status: str
    # The first records were written when Argon with the tool was the only thing that ran.
    model: str = "gemini-4-argon"
    arm: str = "pe"
    error: str | None = None
    variables: tuple[str, ...] = ()
    predictions: Mapping[str, float | None] = attrs.Factory(dict)
    explanations: Mapping[str, str | None] = attrs.Factory(dict)
    turns: tuple[Turn, ...] = ()
    messages: tuple[Any, ...] = attrs.field(default=(), repr=False)
    cap_hit: bool = False
    totals: Totals = Totals()
    prior_attempts: tuple[Attempt, ...] = ()
    wall_seconds: float | None = None
    simulated: bool = False
    prompt_source: str | None = None

    @property
    def label(self) -> str:
        """The model and arm in one name, which no board row can be mistaken for."""
        return self.model + _LABEL_SUFFIXES.get(self.arm, f"+{self.arm}")

    @property
    def stands(self) -> bool:
        """Whether the status is the model's own outcome, and so counts in the score."""
        return self.status in STANDING

    @property
    def calls(self) -> tuple[ToolCall, ...]:
        """Every call of every function, in order."""
        return tuple(call for turn in self.turns for call in turn.calls)

    @property
    def calculations(self) -> tuple[ToolCall, ...]:
        """The calls of the calculator, in order, failed ones included."""
        return tuple(call for call in self.calls if call.name == CALCULATOR)


def read_record(source: str | os.PathLike[str] | Mapping[str, Any]) -> Record:
    """Read a record from its file, or from its parsed JSON. Unknown fields pass."""
    import cattrs

    name = "The record" if isinstance(source, Mapping) else os.fspath(source)
    try:
        content = source if isinstance(source, Mapping) else _load(Path(source))
        _require_known_format(content, name)
        record = _converter().structure(content, Record)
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


def _load(path: Path) -> Any:
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"it is larger than {MAX_BYTES // 2**20} MB")
    return json.loads(path.read_bytes())


def _require_known_format(content: object, name: str) -> None:
    if not isinstance(content, Mapping):
        raise ValueError("it is not a JSON object")
    found = content.get("format", FORMAT)
    if not isinstance(found, int):
        raise ValueError(f"its format is {found!r}, not a whole number")
    if found > FORMAT:
        raise RecordError(
            f"{name} has format {found}, and this release reads up to {FORMAT}. "
            "Upgrade policybench-diagnose."
        )


def _with_numbered_calls(turn: Turn) -> Turn:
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
