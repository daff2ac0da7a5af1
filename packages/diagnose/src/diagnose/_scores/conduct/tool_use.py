"""How a run's calls of the calculator went."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs

from diagnose import _legacy
from diagnose._records.record import Record

COMMONEST = 15

_KINDS = {
    "unknown_variable": "unknown variable",
    "wrong_entity": "variable on the wrong entity",
    "json": "malformed JSON",
    "malformed_json": "malformed JSON",
    "period": "bad period",
    "membership": "unit membership",
    "value": "wrong value type",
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
    problems = [problem for result in failures for problem in _problems(result)]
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
        validation_problems_by_kind=_tally(_KINDS.get(kind, "other") for kind, _ in problems),
        most_common_unknown_names=_tally(_names("unknown_variable", problems), COMMONEST),
        most_common_misplaced_variables=_tally(_names("wrong_entity", problems), COMMONEST),
        most_requested_variables=_tally((name for own in returned for name in own), 2 * COMMONEST),
    )


def _problems(result: Mapping[str, Any]) -> list[tuple[str, str | None]]:
    """The kind of each problem in a refusal, and the variable at fault."""
    details, problems = result.get("details"), result.get("problems")
    if isinstance(details, list):
        return [(str(d.get("kind")), d.get("name")) for d in details if isinstance(d, Mapping)]
    if isinstance(problems, list):
        return [_legacy.problem_from_words(str(each)) for each in problems]
    return []


def _names(wanted: str, problems: Iterable[tuple[str, str | None]]) -> list[str]:
    return [str(name) for kind, name in problems if kind == wanted and name]


def _tally(names: Iterable[str], most: int | None = None) -> dict[str, int]:
    return dict(Counter(sorted(names)).most_common(most))
