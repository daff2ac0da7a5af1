"""What a run's report and a comparison both show, and how they address their parts."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

from diagnose._diagnoses.suspects import SuspectReference
from diagnose.report import cells, wording
from diagnose.report._charts.chart import Chart
from diagnose.report._charts.series import Point, Series, Shape
from diagnose.report._pages.page import Listing
from diagnose.report._tables.table import Table

SCORE_AXIS = "Score out of 100, with its 95% interval"
ROWS_SHOWN = 12
_PROGRAM_NAMES = {
    "federal_income_tax_before_refundable_credits": "Federal income tax",
    "state_income_tax_before_refundable_credits": "State income tax",
    "self_employment_tax": "Self-employment tax",
    "reduced_price_school_meals_eligible": "Reduced-price meals",
    "person_chip_eligible": "CHIP",
    "person_wic_eligible": "WIC",
    "person_head_start_eligible": "Head Start",
    "person_early_head_start_eligible": "Early Head Start",
    "pip": "PIP",
    "snap": "SNAP",
    "ssi": "SSI",
    "tanf": "TANF",
}


def program_name(program: str) -> str:
    bare = program.removeprefix("person_").removesuffix("_eligible")
    return _PROGRAM_NAMES.get(program) or wording.in_words(bare)


def whose(blame: str) -> str:
    return "model and board" if blame == "both" else blame


def capitalized(words: str) -> str:
    return words[:1].upper() + words[1:]


def token(name: str) -> str:
    """A name as it stands in an address, where it can hold none of the signs that divide one."""
    return quote(name, safe="", errors="backslashreplace")


def miss_anchor(scenario_id: str, variable: str) -> str:
    return f"{token(scenario_id)}/{token(variable)}"


def household_anchor(scenario_id: str) -> str:
    return f"household:{token(scenario_id)}"


def held_note(held_usd: float | None) -> list[str]:
    if not held_usd:
        return []
    return [f"{wording.spend(held_usd)} of it is held for lost requests"]


def without_paths(sentences: Iterable[str], names: Mapping[str, str]) -> list[str]:
    """The sentences, once each, with a folder's short name in place of its absolute path."""
    paths = sorted((path for path in names if Path(path).is_absolute()), key=len, reverse=True)
    found = re.compile("|".join(map(re.escape, paths)) or "(?!)")
    return list(dict.fromkeys(found.sub(lambda path: names[path[0]], each) for each in sentences))


def column_series(table: Table, heading: str, shape: Shape, *, name: str = "") -> Series:
    """A column as marks in its rows. A "95% interval" column gives each dot its span."""
    points = []
    for y, row in enumerate(table.rows):
        values = {title: cell.value for title, cell in zip(table.columns, row, strict=True)}
        ends = values.get("95% interval")
        span = (ends["low"], ends["high"]) if isinstance(ends, Mapping) else None
        if isinstance(x := values[heading], int | float):
            points.append(Point(x, y, span))
    return Series(name, points, shape)


def row_chart(table: Table, x_label: str, *series: Series, zero: bool = False) -> Chart:
    """The chart that stands in a table's rows, and is saved under its name."""
    joiner = " minus " if "Against" in table.columns else ", "
    return Chart(
        name=table.name,
        title=table.title,
        notes=table.notes,
        rows=[
            joiner.join(cell.text for cell in row[table.naming : table.first_number])
            for row in table.rows
        ],
        series=series,
        x_label=x_label,
        x_lines={"": 0} if zero else {},
    )


def bar_chart(table: Table, heading: str, x_label: str) -> Chart:
    return row_chart(table, x_label, column_series(table, heading, "bar"))


def suspect_table(suspects: Sequence[SuspectReference]) -> Table:
    return Table.of(
        suspects,
        {
            "Household": lambda each: each.scenario_id,
            "Output": lambda each: each.variable,
            "Reference": lambda each: cells.answer(each.reference, each.binary),
            "Runs that miss it": lambda each: cells.part_of(each.missed, each.answered),
            "Why it is suspect": lambda each: each.reason,
        },
        name="suspect-references",
        title="Suspect references",
        notes=[
            "Models of different makers agree on another value, or the reference rests on "
            "something that the prompt does not state. Each is a lead, and changes no score."
        ],
    )


def suspect_section(
    suspects: Sequence[SuspectReference], misses: Iterable[str] = ()
) -> Listing | None:
    """`misses` has the anchors of the misses that are on the same page."""
    if not suspects:
        return None
    return Listing(
        "Suspect references",
        name="suspects",
        tables=[suspect_table(suspects)],
        template="suspects.html",
        values={
            "suspects": {miss_anchor(each.scenario_id, each.variable): each for each in suspects},
            "misses": set(misses),
        },
    )
