"""The arguments of `calculate_household`: a model's text, read without trust."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from engine_bridge._calls.call import NormalCall
from engine_bridge._calls.inputs import PERIOD
from engine_bridge._calls.problems import Problems, clip, describe, refused
from engine_bridge._calls.situations import normal_situation
from engine_bridge._calls.variables import Catalogue
from engine_bridge._calls.what_ifs import read_what_if
from engine_bridge._errors import ArgumentsError, BridgeError

MOST_MEMBERS = 16
MOST_VARIABLES = 40
MOST_CHARACTERS = 200_000
# Arguments, situation, group, unit, input, and one more so that a value of the wrong shape gets
# the problem that names its path.
_DEEPEST = 6
# Other extra arguments pass, so that a file of calls can carry notes. Whoever sends one of these
# expects it to change the result.
_NOT_ARGUMENTS = ("axes", "periods", "reform", "year")
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"?|[\[\]{}]', re.DOTALL)


def read_calls(content: bytes) -> list[str]:
    """The calls in a file that has one on each line, or just one over several lines."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise BridgeError("The file of calls is not UTF-8 text. Save it as UTF-8.") from None
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        # Not `splitlines`, which also splits at characters that a JSON string may hold.
        return [line for line in text.replace("\r", "\n").split("\n") if line.strip()]
    return [text]


def normal_call(arguments: str | Mapping[str, Any], year: int, catalogue: Catalogue) -> NormalCall:
    problems = Problems()
    given = as_object("arguments", arguments, problems)
    for name in _NOT_ARGUMENTS:
        if given.get(name) not in (None, ""):
            problems.add(name, "not an argument; the arguments are situation, variables and period")
    period = read_period(given.get("period"), year, problems)
    variables = _variables(given.get("variables"), catalogue, problems)
    situation = given.get("situation")
    try:
        if situation is None:
            raise refused("situation", "this argument is required")
        if isinstance(situation, str):
            situation = _decode("situation", situation, problems)
    except ArgumentsError as error:
        raise ArgumentsError([*error.details, *problems.found]) from None
    normal = normal_situation(situation, period, catalogue, problems, most=MOST_MEMBERS)
    problems.check()
    what_if = given.get("what_if")
    if what_if in (None, ""):
        return NormalCall(normal, variables, period)
    if isinstance(what_if, str):
        what_if = _decode("what_if", what_if, problems)
    read = read_what_if(what_if, normal, period, catalogue, problems)
    problems.check()
    return NormalCall(normal, variables, period, read)


def as_object(path: str, given: str | Mapping[str, Any], problems: Problems) -> dict[str, Any]:
    """A JSON object, whether it came as text or not. Raises `ArgumentsError` for anything else."""
    decoded = _decode(path, _as_text(given), problems)
    if not isinstance(decoded, dict):
        raise refused(path, f"expected an object, got {describe(decoded)}", "value")
    return decoded


def read_period(given: object, year: int, problems: Problems) -> str:
    if given is None or given == "":
        return str(year)
    if isinstance(given, str | int) and PERIOD.fullmatch(str(given)):
        return str(given)
    problems.expected("period", "YYYY or YYYY-MM", given, "period")
    return str(year)


def _variables(given: object, catalogue: Catalogue, problems: Problems) -> tuple[str, ...]:
    names = [given] if isinstance(given, str) else given
    if not isinstance(names, list) or not names:
        problems.add("variables", "a list of one or more variable names is required")
        return ()
    if len(names) > MOST_VARIABLES:
        problems.add("variables", f"at most {MOST_VARIABLES} are allowed, got {len(names)}")
    for index, name in enumerate(names):
        if not isinstance(name, str):
            problems.expected(f"variables[{index}]", "a name", name)
        elif name not in catalogue:
            problems.unknown(f"variables[{index}]", "variable", name, catalogue)
    return tuple(dict.fromkeys(name for name in names if isinstance(name, str)))


def _as_text(arguments: str | Mapping[str, Any]) -> str:
    """Objects go by way of text, so that both forms meet the same limits."""
    if isinstance(arguments, str):
        return arguments
    try:
        return json.dumps(arguments, default=dict, ensure_ascii=False, separators=(",", ":"))
    except (TypeError, ValueError, RecursionError) as error:
        raise refused("arguments", f"not JSON data ({clip(error)})", "malformed_json") from None


def _decode(path: str, text: str, problems: Problems) -> Any:
    if len(text) > MOST_CHARACTERS:
        raise refused(
            path, f"at most {MOST_CHARACTERS:,} characters are allowed, got {len(text):,}"
        )
    depth = 0
    for token in _STRING_OR_BRACKET.findall(text):
        depth += (token in "[{") - (token in "]}")
        if depth > _DEEPEST:
            raise refused(path, "nested deeper than any situation needs")
    try:
        return _without_repeats(path, json.loads(text, object_pairs_hook=_Pairs), problems)
    except json.JSONDecodeError as error:
        raise refused(path, f"not valid JSON ({error})", "malformed_json") from None
    except ValueError:
        raise refused(path, "holds a number with too many digits", "value") from None


class _Pairs(list[tuple[str, Any]]):
    """A JSON object as it was written, before a repeated key hides the earlier value."""


def _without_repeats(path: str, value: Any, problems: Problems) -> Any:
    if isinstance(value, _Pairs):
        inside = "" if path == "arguments" else f"{path}."
        for key, count in Counter(key for key, _ in value).items():
            if count > 1:
                problems.add(
                    f"{inside}{clip(key)}", f"duplicate key, given {count} times", "malformed_json"
                )
        return {key: _without_repeats(inside + clip(key), item, problems) for key, item in value}
    if isinstance(value, list):
        return [_without_repeats(path, item, problems) for item in value]
    return value


def as_written(arguments: str | Mapping[str, Any]) -> dict[str, Any]:
    """Valid arguments as plain data, with the situation as an object."""
    given: dict[str, Any] = json.loads(_as_text(arguments))
    situation = given["situation"]
    return given | {"situation": json.loads(situation) if isinstance(situation, str) else situation}
