"""The suspect references, as one run's report and a study's both list them."""

from collections.abc import Sequence

from diagnose import SuspectReference
from pilot._pages import cells
from pilot._pages.exhibits import Basis, Exhibit, Row


def suspect_table(suspects: Sequence[SuspectReference], basis: Basis) -> Exhibit:
    return Exhibit(
        name="suspect-references",
        title="Suspect references",
        about="Models of different makers agree on another value, or the reference rests on "
        "something that the prompt does not state. Each is a lead, and changes no score.",
        basis=basis,
        columns=("Household", "Output", "Reference", "Models that miss it", "Why it is suspect"),
        rows=[
            Row(
                [
                    cells.text(each.scenario_id),
                    cells.text(each.variable),
                    cells.answer(each.reference, each.binary),
                    cells.count(each.missed),
                    cells.text(each.reason),
                ]
            )
            for each in suspects
        ],
    )
