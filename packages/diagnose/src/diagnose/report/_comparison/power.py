"""The size that a study needs, for the terminal."""

from diagnose._comparisons.power import Power
from diagnose.report._tables.table import Table
from diagnose.report.wording import plural, points, spend


def power_screen(estimate: Power, width: int, *, board_households: int) -> str:
    """The households and repeats that it takes to detect the difference, and what they cost."""
    once = estimate.sizes[0].households
    sizes = Table.of(
        estimate.sizes,
        {
            "Repeats": lambda size: str(size.repeats),
            "Households": lambda size: " to ".join(
                f"{n:,}" for n in sorted({size.households_at_best, size.households})
            ),
            "Cost of both arms": lambda size: spend(size.cost_usd),
        },
    )
    lines = [
        f"To detect a difference of {100 * estimate.difference:g} points four times in five, "
        f"in a study of {plural(estimate.comparisons, 'comparison')}, ask each arm about "
        f"{plural(once, 'household')} once.",
        f"This rests on {' and '.join(estimate.labels)}: over {estimate.households:,} households, "
        f"a difference has a standard deviation of {points(estimate.measured_spread)} points.\n",
        f"{sizes.text(width)}\n",
    ]
    if once > board_households:
        advice = "`pilot board new` makes a larger one."
        lines.append(f"The board has {board_households:,} households. {advice}")
    return "\n".join([*lines, *estimate.caveats])
