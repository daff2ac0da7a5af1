"""Reading a record from its JSON, with nothing coerced."""

import functools
import json
import math
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

from diagnose import _legacy
from diagnose._records.record import (
    FORMAT,
    STANDING,
    UNKNOWN_MODEL,
    WAITING,
    Record,
    RecordError,
    Turn,
)

if TYPE_CHECKING:
    import cattrs

MAX_BYTES = 256 * 2**20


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
    if not record.turns:
        return record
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


def _holds_only(value: Any, container: type, kind: type) -> bool:
    items = value.values() if isinstance(value, dict) else value
    return isinstance(value, container) and set(map(type, items)) <= {kind}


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

    def taken_whole(kind: Any, made: type, is_clean: Callable[[Any], bool]) -> None:
        """Skip the hook for each item where all are clean, as in nearly every file."""
        item_by_item = converter.get_structure_hook(kind)
        converter.register_structure_hook_func(
            lambda other: other == kind,
            lambda value, _: made(value) if is_clean(value) else item_by_item(value, kind),
        )

    taken_whole(tuple[str, ...], tuple, lambda value: _holds_only(value, list, str))
    taken_whole(Mapping[str, str | None], dict, lambda value: _holds_only(value, dict, str))
    taken_whole(
        Mapping[str, float | None],
        dict,
        lambda value: _holds_only(value, dict, float) and math.isfinite(sum(value.values())),
    )

    def null_means_absent(kind: type) -> Callable[[Any, Any], Any]:
        special: dict[str, Any] = {"arguments": override(struct_hook=_raw_json)}
        structure: Any = make_dict_structure_fn(kind, converter, **special)
        an_object = _only(Mapping, "an object")
        return lambda value, _: structure(
            {key: item for key, item in an_object(value, _).items() if item is not None}, kind
        )

    converter.register_structure_hook_factory(attrs.has, null_means_absent)
    return converter
