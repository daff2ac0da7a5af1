"""The engine's cliffs as the boundary experiment's: the one place that knows both."""

from collections import Counter
from collections.abc import Sequence

import boundary
from engine_bridge import Board, Calculator, EligibilityCliff, find_cliffs
from pilot._errors import UsageError
from pilot._screens.terminal import warn

BLANK_CLIFF = boundary.Cliff(
    name="", question="", facts="{value}", rule="", below=0, allowed_below=True
)
_CLIFFS_A_LINE = 25


def board_cliffs(
    board: Board,
    calculator: Calculator,
    scenarios: Sequence[str] | None,
    programs: Sequence[str] | None,
    limit: int | None,
) -> tuple[list[boundary.Cliff], str]:
    """A board's cliffs, and a sentence for the evidence on where their verdicts come from."""
    found = find_cliffs(
        board,
        calculator,
        households=[board.household(name) for name in dict.fromkeys(scenarios or ())] or None,
        programs=programs and [program.lower() for program in programs],
        limit=limit,
        on_progress=_report,
    )
    if not found:
        raise UsageError("No eligibility flips for these households and programs.")
    counts = Counter(cliff.program for cliff in found).most_common()
    warn(f"Cliffs found and confirmed: {len(found)} ({', '.join(f'{p} {n}' for p, n in counts)}).")
    return list(map(_as_experiment, found)), (
        f"Verdicts of policyengine-us {calculator.engine_version} (fingerprint "
        f"{calculator.fingerprint}) for {board.year}, on board {board.identity}."
    )


def _report(stage: str, done: int, total: int) -> None:
    if stage == "searching":
        warn(f"Searching for cliffs: {done} of {total} households")
    elif done % _CLIFFS_A_LINE == 0:
        warn(f"Confirming with plain Simulations: {done} of {total} cliffs")


def _as_experiment(cliff: EligibilityCliff) -> boundary.Cliff:
    return boundary.Cliff(
        name=cliff.id,
        question=cliff.question,
        facts=cliff.facts("{value}"),
        rule=cliff.rule,
        below=cliff.below,
        allowed_below=cliff.eligible_below,
    )
