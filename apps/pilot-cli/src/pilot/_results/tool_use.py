"""How a run's calls of the calculator went."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs

from diagnose import Record

COMMONEST = 15

# A record keeps only the words of each problem, ours or those of PolicyBench's own calculator.
_UNKNOWN = re.compile(r"""unknown variable ['"]([^'"]+)['"]""")
_MISPLACED = re.compile(r"(\w+)['\"]? is an? \w+ variable")
_PROBLEM_KINDS = {
    "unknown variable": _UNKNOWN,
    "variable on the wrong entity": _MISPLACED,
    "malformed JSON": re.compile(r"\bJSON\b|duplicate key"),
    "bad period": re.compile(r"\bperiods?\b|YYYY"),
    "unit membership": re.compile(r"\bmembers?\b"),
    "wrong value type": re.compile(r"\btakes\b|: expected |allowed values"),
}


@attrs.frozen(kw_only=True)
class ToolUse:
    """Each mapping is a count by name, the commonest first."""

    calls: int
    failed_calls: int
    households_using_tool: int
    first_call_succeeded: int
    households_with_no_successful_call: int
    failed_calls_by_kind: Mapping[str, int]
    validation_problems_by_kind: Mapping[str, int]
    most_common_unknown_names: Mapping[str, int]
    most_common_misplaced_variables: Mapping[str, int]
    most_requested_variables: Mapping[str, int]


def summarize_tool_use(records: Sequence[Record]) -> ToolUse:
    households = [record.calculations for record in records if record.calculations]
    calls = [call for own in households for call in own]
    failures = [call.result or {} for call in calls if not call.successful]
    problems = [problem for result in failures for problem in problems_of(result)]
    returned = [call.result["results"] for call in calls if call.result and call.successful]
    return ToolUse(
        calls=len(calls),
        failed_calls=len(failures),
        households_using_tool=len(households),
        first_call_succeeded=sum(own[0].successful for own in households),
        households_with_no_successful_call=sum(
            not any(call.successful for call in own) for own in households
        ),
        failed_calls_by_kind=_tally(str(result.get("error", "not_run")) for result in failures),
        validation_problems_by_kind=_tally(map(_kind_of, problems)),
        most_common_unknown_names=_tally(_names(_UNKNOWN, problems), COMMONEST),
        most_common_misplaced_variables=_tally(_names(_MISPLACED, problems), COMMONEST),
        most_requested_variables=_tally((name for own in returned for name in own), 2 * COMMONEST),
    )


def problems_of(result: Mapping[str, Any]) -> list[str]:
    problems = result.get("problems")
    return [str(problem) for problem in problems] if isinstance(problems, list) else []


def _kind_of(problem: str) -> str:
    return next((kind for kind, sign in _PROBLEM_KINDS.items() if sign.search(problem)), "other")


def _names(pattern: re.Pattern[str], problems: list[str]) -> list[str]:
    return [found[1] for problem in problems if (found := pattern.search(problem))]


def _tally(names: Iterable[str], most: int | None = None) -> dict[str, int]:
    return dict(Counter(sorted(names)).most_common(most))
