"""`find_variables` as a model sees it: its definition, arguments and results."""

from collections.abc import Mapping
from typing import Any

from engine_bridge._calls.arguments import as_object
from engine_bridge._calls.problems import Problems
from engine_bridge._calls.variables import Catalogue, VariableInfo, is_input
from engine_bridge._guide.ranking import Entry, SearchIndex, build_index

_LONGEST_QUERY = 200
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


def index(catalogue: Catalogue) -> SearchIndex:
    found = catalogue.values()
    return build_index({v.name: Entry(v.name, v.label, v.description, is_input(v)) for v in found})


def read_search(arguments: str | Mapping[str, Any]) -> tuple[str, int]:
    """The query and the limit. Raises `ArgumentsError` with every problem."""
    problems = Problems()
    given = as_object("arguments", arguments, problems)
    query, limit = given.get("query"), given.get("limit")
    if not isinstance(query, str) or not query.strip():
        problems.add("query", "some text to look for is required")
    elif len(query) > _LONGEST_QUERY:
        problems.add("query", f"at most {_LONGEST_QUERY} characters, got {len(query):,}")
    if limit is not None and (isinstance(limit, bool) or limit not in range(1, _MOST_RESULTS + 1)):
        problems.add("limit", f"expected a whole number from 1 to {_MOST_RESULTS}", "value")
    problems.check()
    return str(query).strip(), int(limit or _DEFAULT_LIMIT)


def described(variable: VariableInfo) -> dict[str, Any]:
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
