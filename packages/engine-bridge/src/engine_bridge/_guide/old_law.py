"""A calculator that lags the law, as a model sees it, with a search for parameters to set.

One engine serves both laws. It holds the new one, and each call puts back whatever the model did
not set, so a call that sets the whole change is the very calculation that made the references.
"""

import asyncio
import json
import math
from collections.abc import Iterable, Mapping
from copy import deepcopy
from typing import Any, ClassVar

import attrs

from engine_bridge._calculator import Calculator
from engine_bridge._calls.arguments import as_object
from engine_bridge._calls.problems import Problems, clip
from engine_bridge._calls.tool import TOOL_DEFINITION, refusal
from engine_bridge._errors import ArgumentsError
from engine_bridge._guide.finder import read_search
from engine_bridge._guide.parameters import ParameterInfo, look_up, search

MOST_PARAMETERS = 100
_TABLES = 6
_LINES_OF_SEVERAL = 5
_LINES_OF_ONE = 60

_TOOL = deepcopy(TOOL_DEFINITION)
_TOOL["parameters"]["properties"]["parameters"] = {
    "type": "string",
    "description": "Parameters of the law to set for this call alone, as JSON text that maps each "
    "path from find_parameters to its value. A rate is a fraction, so 5% is 0.05. Example: "
    '{"gov.irs.payroll.medicare.rate.employee": 0.05}',
}
_SEARCH = {
    "name": "find_parameters",
    "description": "Find parameters of the law in policyengine-us, the best match first. Each "
    "comes with its path, its label and the value that calculate_household gives it unless you "
    "set it.",
    "parameters": {
        "type": "object",
        "properties": {
            "query": {
                "type": "string",
                "description": "One thing to look for, in plain words such as 'SNAP asset limit'; "
                "or a path, which lists the parameters under it.",
            }
        },
        "required": ["query"],
    },
}


@attrs.frozen
class _Read:
    call: dict[str, Any]
    chosen: dict[str, bool | float]

    def confirmed(self, result: dict[str, Any]) -> dict[str, Any]:
        return result | {"parameters_set": self.chosen} if "results" in result else result


@attrs.frozen
class OldLaw:
    """The calculator as it was before its change of law. Threads may share it."""

    #: `name`, `description` and JSON Schema `parameters` of the tools that it serves.
    tool_definition: ClassVar[dict[str, Any]] = _TOOL
    search_tool_definition: ClassVar[dict[str, Any]] = _SEARCH

    _calculator: Calculator

    def call(self, arguments: str | Mapping[str, Any]) -> dict[str, Any]:
        """The tool's result under the old law, with the call's `parameters` set."""
        return self.call_many([arguments])[0]

    def call_many(self, calls: Iterable[str | Mapping[str, Any]]) -> list[dict[str, Any]]:
        """`call` for each, in order, with the engine asked in batches."""
        read = list(map(self._with_what_if, calls))
        results = iter(self._calculator.call_many(c.call for c in read if isinstance(c, _Read)))
        return [c.confirmed(next(results)) if isinstance(c, _Read) else refusal(c) for c in read]

    async def acall(self, arguments: str | Mapping[str, Any]) -> dict[str, Any]:
        """`call` without blocking the event loop. Concurrent calls are gathered into batches."""
        read = await asyncio.to_thread(self._with_what_if, arguments)
        if not isinstance(read, _Read):
            return refusal(read)
        return read.confirmed(await self._calculator.acall(read.call))

    def find_parameters(self, arguments: str | Mapping[str, Any]) -> dict[str, Any]:
        """The search tool's result for `{"query"}`: `{"parameters": [...]}` or a refusal."""
        try:
            query, _ = read_search(arguments)
        except ArgumentsError as error:
            return refusal(error)
        tables = search(self._calculator, query, _TABLES)
        most = _LINES_OF_ONE if len(tables) == 1 else _LINES_OF_SEVERAL
        result: dict[str, Any] = {
            "parameters": [_entry(line) for _, lines in tables for line in lines[:most]]
        }
        if more := {path: len(lines) - most for path, lines in tables if len(lines) > most}:
            result["not_shown_under"] = more
        return result

    def _with_what_if(self, arguments: str | Mapping[str, Any]) -> _Read | ArgumentsError:
        problems = Problems()
        try:
            call = as_object("arguments", arguments, problems)
            for name in ("reform", "what_if"):
                if call.pop(name, None):
                    problems.add(name, "not an argument; to change the law, give parameters")
            chosen = self._settings(call.pop("parameters", None) or {}, problems)
            if problems.found:
                self._calculator.normalize(call)
                return ArgumentsError(problems.found)
        except ArgumentsError as error:
            return ArgumentsError([*problems.found, *error.details])
        new = self._calculator.law.values if self._calculator.law else {}
        changes = [
            *({"path": path, "law": False} for path in new if path not in chosen),
            *({"path": path, "value": v} for path, v in chosen.items() if v != new.get(path)),
        ]
        return _Read(call | {"what_if": {"parameters": changes}} if changes else call, chosen)

    def _settings(self, given: Any, problems: Problems) -> dict[str, bool | float]:
        asked = as_object("parameters", given, problems)
        if len(asked) > MOST_PARAMETERS:
            problems.add("parameters", f"at most {MOST_PARAMETERS} are allowed, got {len(asked)}")
            return {}
        chosen = {}
        found = look_up(self._calculator, list(asked))
        for (path, value), info in zip(asked.items(), found, strict=True):
            if isinstance(info, str):
                problems.add("parameters", info)
            elif info.path != path:
                problems.add("parameters", f"write '{clip(path)}' as {info.path}")
            elif not isinstance(value, int | float) or not abs(value) < 1e38:
                wanted = "true or false" if isinstance(info.value, bool) else "a number"
                problems.expected(f"parameters.{path}", wanted, value, "other")
            else:
                chosen[path] = value
        return chosen


def _entry(info: ParameterInfo) -> dict[str, Any]:
    value = info.value if math.isfinite(info.value) else json.dumps(info.value)
    entry: dict[str, Any] = {"path": info.path, "label": info.label, "value": value}
    return entry | ({"later_in_the_year": info.later} if info.later else {})
