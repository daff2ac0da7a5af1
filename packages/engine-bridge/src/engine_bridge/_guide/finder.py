"""`find_variables` as a model sees it: its definition, arguments and results."""

import json
from collections.abc import Mapping
from copy import deepcopy
from typing import Any, Self

import attrs

from engine_bridge._calls.problems import Problems, describe, refused
from engine_bridge._calls.variables import Catalogue, VariableInfo, is_input
from engine_bridge._errors import ArgumentsError
from engine_bridge._guide.ranking import SearchIndex, build_index

_LONGEST_QUERY = 200
_LONGEST_ARGUMENTS = 10_000
_DEFAULT_LIMIT = 10
_MOST_RESULTS = 50
# A model pays for every character of a result, in each later turn.
_LONGEST_DESCRIPTION = 300
_MOST_LISTED = 60

SEARCH_TOOL_DEFINITION: dict[str, Any] = {
    "name": "find_variables",
    "description": (
        "Find policyengine-us variables by name, label and description, the best match first. "
        "Each comes with its entity, period and type, and says whether it is an input: set inputs "
        "in a situation, and ask calculate_household for the others."
    ),
    "parameters": {
        "type": "object",
        "properties": {
            "query": {
                "type": "string",
                "description": "One thing to look for, in plain words or as a guessed name, such "
                "as 'pension contributions' or 'utah_tax_credits'.",
            },
            "limit": {
                "type": "integer",
                "description": f"How many to return: {_DEFAULT_LIMIT} unless given, "
                f"{_MOST_RESULTS} at most.",
            },
        },
        "required": ["query"],
    },
}


@attrs.frozen
class Finder:
    """Holds each variable's entry beside the index, so that a search needs no catalogue."""

    index: SearchIndex
    entries: list[dict[str, Any]]

    @classmethod
    def of(cls, catalogue: Catalogue) -> Self:
        return cls(build_index(catalogue.values()), list(map(_entry, catalogue.values())))

    def find(self, query: str, limit: int) -> list[dict[str, Any]]:
        return [deepcopy(self.entries[found]) for found in self.index.search(query, limit)]


def read_search(arguments: str | Mapping[str, Any]) -> tuple[str, int]:
    """The query and the limit. Raises `ArgumentsError` with every problem."""
    given = _decoded(arguments) if isinstance(arguments, str) else arguments
    if not isinstance(given, Mapping):
        raise refused("arguments", f"expected an object, got {describe(given)}", "value")
    query, limit = given.get("query"), given.get("limit")
    problems = Problems()
    if not isinstance(query, str) or not query.strip():
        problems.add("query", "some text to look for is required")
    elif len(query) > _LONGEST_QUERY:
        problems.add("query", f"at most {_LONGEST_QUERY} characters, got {len(query):,}")
    if limit is not None and (isinstance(limit, bool) or limit not in range(1, _MOST_RESULTS + 1)):
        problems.add("limit", f"expected a whole number from 1 to {_MOST_RESULTS}", "value")
    if problems.found:
        raise ArgumentsError(problems.found)
    return str(query).strip(), int(limit or _DEFAULT_LIMIT)


def _decoded(text: str) -> object:
    if len(text) > _LONGEST_ARGUMENTS:
        raise refused("arguments", f"at most {_LONGEST_ARGUMENTS:,} characters are allowed")
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise refused("arguments", f"not valid JSON ({error})", "malformed_json") from None


def _entry(variable: VariableInfo) -> dict[str, Any]:
    description = " ".join(variable.description.split())
    if len(description) > _LONGEST_DESCRIPTION:
        description = description[:_LONGEST_DESCRIPTION].rpartition(" ")[0] + " ..."
    entry: dict[str, Any] = {
        "name": variable.name,
        "label": variable.label,
        "description": description,
        "entity": variable.entity,
        "period": variable.period,
        "type": variable.value_type,
        "input": is_input(variable),
    }
    if 0 < len(variable.allowed_values) <= _MOST_LISTED:
        entry["allowed_values"] = list(variable.allowed_values)
    return entry
