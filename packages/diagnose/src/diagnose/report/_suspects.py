"""The references that may be at fault, for one run and across several."""

from collections.abc import Collection, Sequence

from diagnose._diagnoses.suspects import SuspectReference
from diagnose.report import cells
from diagnose.report._pages.page import Listing
from diagnose.report._tables.table import Table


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
    suspects: Sequence[SuspectReference], misses: Collection[str] = ()
) -> Listing | None:
    """`misses` has the anchors of the misses that are on the same page."""
    if not suspects:
        return None
    table, values = suspect_table(suspects), {"suspects": suspects, "misses": misses}
    return Listing(table.title, name="suspects", tables=[table], values=values)
