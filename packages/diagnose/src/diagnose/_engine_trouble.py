"""Trouble that says nothing about a household: a timeout, a crash, no memory or no disk.

Taken for a value, it would read as an engine that differs from the reference, or as a repair that
fails. So any such answer ends the household's diagnosis, and the cause is reported.
"""

import functools
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, cast

from diagnose._protocols import Evaluation, Evaluator

_CAUSES = {
    "timeout": "the engine timed out",
    "crash": "the engine crashed",
    "machine": "the machine ran out of memory or disk",
}
_EVALUATING = ("evaluate", "what_if")
_METHODS = (
    *_EVALUATING,
    "what_if_many",
    "derive",
    "reads",
    "variable",
    "normalize",
    "misreadings",
    "doubts",
)


class EngineTrouble(Exception):
    """The engine gave no answer. The message is the cause."""


def guarded(evaluator: Evaluator) -> Evaluator:
    """The evaluator with the same methods, which raise `EngineTrouble` where it has any."""
    methods = {
        name: functools.partial(_ask, getattr(evaluator, name), name in _EVALUATING)
        for name in _METHODS
        if hasattr(evaluator, name)
    }
    return cast(Evaluator, SimpleNamespace(**methods))


def trouble_in(evaluation: Evaluation) -> EngineTrouble | None:
    cause = _CAUSES.get(getattr(evaluation, "kind", ""))
    return EngineTrouble(cause) if cause else None


def _ask(method: Callable[..., Any], evaluates: bool, *arguments: Any) -> Any:
    try:
        found = method(*arguments)
    except Exception as error:
        if (kind := getattr(error, "kind", None)) in _CAUSES:
            raise EngineTrouble(_CAUSES[kind]) from error
        raise
    for evaluation in found if evaluates else ():
        if trouble := trouble_in(evaluation):
            raise trouble
    return found
