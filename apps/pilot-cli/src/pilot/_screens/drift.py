"""Drift between a board and the calculator, for the terminal and as JSON."""

from engine_bridge import Drift
from pilot._screens.terminal import say, table


def show_drift(drift: Drift) -> None:
    scored, mismatches = drift.scored, drift.mismatches
    if mismatches:
        table(
            ("scenario", "output", "reference", "calculator"),
            [(r.scenario_id, r.key, number(r.reference), number(r.value)) for r in mismatches],
        )
    say(
        f"{len(scored) - len(mismatches):,} of {len(scored):,} scored references reproduced "
        f"on policyengine-us {drift.engine_version}."
    )
    if cause := drift.likely_cause:
        say(cause)


def drift_json(drift: Drift) -> dict[str, object]:
    scored, mismatches = drift.scored, drift.mismatches
    return {
        "board": drift.board.identity,
        "households": len({row.scenario_id for row in drift.rows}),
        "scored_outputs": len(scored),
        "matches": len(scored) - len(mismatches),
        "excluded_outputs": len(drift.rows) - len(scored),
        "engine_version": drift.engine_version,
        "board_engine_version": drift.board.engine_version,
        "reform": drift.reform,
        "likely_cause": drift.likely_cause,
        "mismatches": [
            {
                "scenario_id": row.scenario_id,
                "variable": row.key,
                "reference": row.reference,
                "tool_value": row.value,
                "error": row.error,
            }
            for row in mismatches
        ],
    }


def number(value: float | None) -> str:
    return "no value" if value is None else f"{value:,.2f}"
