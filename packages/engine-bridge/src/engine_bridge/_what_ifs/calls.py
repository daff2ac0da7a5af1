"""Calls of the calculator tool that hold a what-if, as the witness of a diagnosis does."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from engine_bridge._calls.arguments import normal_call, what_if_in
from engine_bridge._calls.call import Evaluation, NormalCall
from engine_bridge._calls.problems import Problems
from engine_bridge._calls.tool import refusal, tool_result
from engine_bridge._calls.variables import Catalogue
from engine_bridge._calls.what_ifs import read_what_if
from engine_bridge._errors import ArgumentsError


def tool_results(
    calls: Sequence[str | Mapping[str, Any]],
    year: int,
    catalogue: Catalogue,
    evaluate: Callable[[NormalCall, Sequence[object]], list[Evaluation]],
) -> list[dict[str, Any]]:
    results: dict[int, dict[str, Any]] = {}
    alike: dict[str, list[tuple[int, NormalCall, object]]] = defaultdict(list)
    for place, arguments in enumerate(calls):
        try:
            call, problems = normal_call(arguments, year, catalogue), Problems()
            what_if = what_if_in(arguments)
            read_what_if(what_if, call, catalogue, problems)
            if problems.found:
                raise ArgumentsError(problems.found)
        except ArgumentsError as error:
            results[place] = refusal(error)
        else:
            alike[repr((call.situation, call.period))].append((place, call, what_if))
    for group in alike.values():
        names = tuple(dict.fromkeys(name for _, call, _ in group for name in call.variables))
        shared = NormalCall(group[0][1].situation, names, group[0][1].period)
        evaluations = evaluate(shared, [what_if for *_, what_if in group])
        for (place, call, _), evaluation in zip(group, evaluations, strict=True):
            if evaluation.kind == "invalid":
                # Only the engine knows its parameters, so an unknown one shows this late.
                results[place] = refusal(ArgumentsError([str(evaluation.error)]))
            else:
                results[place] = tool_result(call, evaluation, catalogue)
    return [results[place] for place in range(len(calls))]
