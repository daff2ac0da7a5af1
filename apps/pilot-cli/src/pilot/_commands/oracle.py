"""`pilot oracle`: would a faultless model get a board right with this calculator?"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from engine_bridge import measure_drift
from pilot._boards import open_board, open_calculator
from pilot._errors import FAULT_FOUND, FINE
from pilot._files import write_csv, write_json
from pilot._options import AsJson, NoCache, ReformOption
from pilot._results.scoring import require_outside_boards
from pilot._screens.drift import drift_json, show_drift
from pilot._screens.terminal import print_json

_FORMAT = 1
_COLUMNS = ("scenario_id", "variable", "reference", "tool_value", "scored", "match", "error")


def oracle(
    *,
    board: Annotated[str, Parameter(help="A board's folder, or `sample`.")],
    out_dir: Annotated[Path, Parameter(help="Where to write the two result files.")],
    reform: ReformOption = None,
    no_cache: NoCache = False,
    as_json: AsJson = False,
) -> int:
    """Check that the calculator gives a board's references.

    Sends each true household through the calculator tool, and writes oracle.csv and
    oracle_summary.json. Exits with 1 if a scored reference is missed.
    """
    rows_path = out_dir / "oracle.csv"
    require_outside_boards(rows_path)
    opened = open_board(board, cache=not no_cache)
    out_dir.mkdir(parents=True, exist_ok=True)
    with open_calculator(opened, reform=reform, no_cache=no_cache) as calculator:
        drift = measure_drift(opened, calculator, reform=reform)
    summary = {"format": _FORMAT, **drift_json(drift)}
    write_csv(
        rows_path,
        _COLUMNS,
        (
            (r.scenario_id, r.key, r.reference, r.value, not r.excluded, r.matches, r.error)
            for r in drift.rows
        ),
    )
    write_json(out_dir / "oracle_summary.json", summary)
    if as_json:
        print_json(summary)
    else:
        show_drift(drift)
    return FAULT_FOUND if drift.mismatches else FINE
