"""The lines that arm `worksheet` asks for, and a filled worksheet as a reading."""

import functools
from typing import Any

from diagnose._explanations.data import WORKSHEETS
from diagnose._explanations.path import Path
from diagnose._explanations.reader.vocabulary import Vocabulary
from diagnose._explanations.readings import LARGEST, Case, Claim
from diagnose._protocols import Output


def worksheet_lines(output: Output) -> dict[str, str]:
    """The lines that arm `worksheet` asks for beside this output, each with what it is."""
    return {name: line["about"] for name, line in WORKSHEETS.get(output.variables[0], {}).items()}


def read_worksheet(case: Case) -> list[Claim]:
    """The lines that have a step on the output's path."""
    found = []
    for name, (step, per) in steps_of_lines(case.path).items() if case.worksheet else ():
        if (value := case.worksheet.get(name)) is not None and abs(value) < LARGEST:
            quote = f"{name} = {value:.2f}".removesuffix(".00")
            found.append(
                Claim(type="value", quote=quote, step=step, value=round(value, 2), per=per)
            )
    return found


@functools.lru_cache(maxsize=32)
def steps_of_lines(path: Path) -> dict[str, tuple[str, Any]]:
    """For each line with a step on this path: the step, and the period that the line is for."""
    vocabulary, found = Vocabulary(path), {}
    for name, line in WORKSHEETS.get(path.result.variable, {}).items():
        scope, stems = line["scope"], line["stems"]
        if steps := vocabulary.steps_of(scope, stems[:1]) or vocabulary.steps_of(scope, stems):
            found[name] = steps[0], line.get("per", "year")
    return found
