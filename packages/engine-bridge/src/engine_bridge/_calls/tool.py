"""`calculate_household` as a model sees it: its definition, and the shapes of its results."""

import math
from typing import Any

from engine_bridge._calls.arguments import MOST_MEMBERS, MOST_VARIABLES
from engine_bridge._calls.call import Evaluation, NormalCall
from engine_bridge._calls.problems import Problems
from engine_bridge._calls.variables import Catalogue, Value
from engine_bridge._errors import ArgumentsError, EngineError

TOOL_DEFINITION: dict[str, Any] = {
    "name": "calculate_household",
    "description": (
        "Calculate US taxes and benefits for a household with PolicyEngine US (policyengine-us). "
        "Describe the household as a situation and name the variables to calculate. The result "
        "gives each variable's value for every person or unit that it belongs to. Invalid "
        "arguments return a list of problems, and nothing is calculated."
    ),
    "parameters": {
        "type": "object",
        "properties": {
            "situation": {
                "type": "string",
                "description": (
                    "A PolicyEngine situation, as JSON text. `people` maps each person's name to "
                    "their input variables. `tax_units`, `spm_units`, `families`, `marital_units` "
                    "and `households` each map a unit's name to its `members` (names of people) "
                    "and its input variables; a group left out is one unit of everyone. An input "
                    "is a bare value, which takes the call's period, or {period: value}. At most "
                    f"{MOST_MEMBERS} people. Example: "
                    '{"people": {"you": {"age": 40, "employment_income": 30000}}, '
                    '"households": {"home": {"members": ["you"], "state_code": "TX"}}}'
                ),
            },
            "variables": {
                "type": "array",
                "items": {"type": "string"},
                "description": f"The policyengine-us variables to calculate, {MOST_VARIABLES} "
                "at most.",
            },
            "period": {
                "type": "string",
                "description": "YYYY for a year or YYYY-MM for a month. Default: the year asked "
                "about.",
            },
        },
        "required": ["situation", "variables"],
    },
}


def refusal(error: ArgumentsError) -> dict[str, Any]:
    return {
        "error": "validation",
        "problems": list(error.problems[: Problems.SHOWN]),
        "problem_count": len(error.problems),
        "details": [
            {"kind": each.kind, "path": each.path} | ({"name": each.name} if each.name else {})
            for each in error.details[: Problems.SHOWN]
        ],
    }


def tool_result(call: NormalCall, evaluation: Evaluation, catalogue: Catalogue) -> dict[str, Any]:
    if evaluation.kind == "machine":
        # As a result, this would count against the model that made the call.
        raise EngineError(evaluation.error, kind="machine")
    if evaluation.kind == "invalid":
        # Only the engine knows its parameters, so a what-if's unknown one shows this late.
        return refusal(ArgumentsError([str(evaluation.error)]))
    if evaluation.error is not None:
        kind = "timeout" if evaluation.kind == "timeout" else "engine"
        return {"error": kind, "message": evaluation.error}
    results: dict[str, Any] = {}
    for name in call.variables:
        if name in evaluation.errors:
            results[name] = {"error": evaluation.errors[name]}
            continue
        results[name] = {
            "entity": catalogue[name].entity,
            "label": catalogue[name].label,
            "period": call.period,
            "values": {owner: _shown(value) for owner, value in evaluation.values[name].items()},
        }
    return {"results": results}


def _shown(value: Value) -> Value | None:
    if not isinstance(value, float):
        return value
    # Adding zero turns -0.0 into 0.0.
    return round(value, 2) + 0.0 if math.isfinite(value) else None
