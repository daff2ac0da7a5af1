"""Inputs that the engine assumed, that move a reference, and that no prompt states.

A prompt says that what it does not list is zero or false, that everyone is a citizen, and that the
household takes up what it can. Any other default is one that a model has no way to know.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from diagnose._differences.situations import show_value
from diagnose._explanations.path import Path
from diagnose._protocols import Output, Step
from diagnose._scores.hits import hits
from diagnose._working.rounds import Round

_STATED = re.compile(r"^takes_up_|^would_file_|_qualified$|_id$")
_STATED_CHOICES = frozenset({"CITIZEN", "NONE", "UNSPECIFIED", "UNKNOWN"})


def want_assumptions(path: Path, output: Output, what_ifs: Round) -> None:
    for step in _unstated(path):
        if forced := _as_stated(step):
            what_ifs.want(forced, output.variables[:1])


def assumptions(path: Path, output: Output, what_ifs: Round) -> dict[str, str]:
    """Each such input, to the assumption in words."""
    reference, found = output.read(path.values, output.person) or 0.0, {}
    for step in _unstated(path):
        forced = _as_stated(step)
        without = output.read(what_ifs[forced], output.person) if forced else None
        if not forced or (
            without is not None and not hits(without, reference, binary=output.binary)
        ):
            found[step.variable] = in_words(step)
    return found


def in_words(step: Step) -> str:
    return f'"{step.label}" is {show_value(next(iter(step.values.values())))}'


def _unstated(path: Path) -> Iterator[Step]:
    for variable, step in path.steps.items():
        assumed = step.source == "assumed" and variable in path.bearing
        given = any(value and value not in _STATED_CHOICES for value in step.values.values())
        if assumed and given and not _STATED.search(variable):
            yield step


def _as_stated(step: Step) -> list[Mapping[str, Any]]:
    """The input at zero or false. A choice has no such value, and counts if it bears at all."""
    value = next(iter(step.values.values()))
    return [] if isinstance(value, str) else [{"variable": step.variable, "value": type(value)()}]
