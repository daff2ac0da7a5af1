"""The engine's cliffs as the boundary experiment's: the one place that knows both."""

from collections import Counter
from collections.abc import Sequence

import boundary
import engine_bridge
from pilot._boards import open_board, open_calculator
from pilot._errors import UsageError
from pilot._screens.terminal import warn

_CLIFFS_A_LINE = 25


def board_cliffs(
    name_or_path: str,
    *,
    scenarios: Sequence[str] | None,
    programs: Sequence[str] | None,
    limit: int | None,
    reform: str | None,
    no_cache: bool,
) -> tuple[list[boundary.Cliff], str]:
    """A board's cliffs, and a sentence for the evidence on where their verdicts come from."""
    board = open_board(name_or_path, cache=not no_cache)
    households = [board.household(name) for name in dict.fromkeys(scenarios or ())]
    with open_calculator(board, reform=reform, no_cache=no_cache) as calculator:
        found = engine_bridge.find_cliffs(
            board,
            calculator,
            households=households or None,
            programs=programs and [program.lower() for program in programs],
            limit=limit,
            on_progress=_report,
        )
        source = (
            f"Verdicts of policyengine-us {calculator.engine_version} (fingerprint "
            f"{calculator.fingerprint}) for {board.year}, on board {board.identity}."
        )
    if not found:
        raise UsageError("No eligibility flips for these households and programs.")
    counts = Counter(cliff.program for cliff in found).most_common()
    warn(f"Cliffs found and confirmed: {len(found)} ({', '.join(f'{p} {n}' for p, n in counts)}).")
    return [_as_experiment(cliff) for cliff in found], source


def _report(stage: str, done: int, total: int) -> None:
    if stage == "searching":
        warn(f"Searching for cliffs: {done} of {total} households")
    elif done % _CLIFFS_A_LINE == 0:
        warn(f"Confirming with plain Simulations: {done} of {total} cliffs")


def _as_experiment(cliff: engine_bridge.EligibilityCliff) -> boundary.Cliff:
    return boundary.Cliff(
        name=cliff.id,
        question=cliff.question,
        facts=cliff.facts("{value}"),
        rule=cliff.rule,
        below=cliff.below,
        allowed_below=cliff.eligible_below,
    )
