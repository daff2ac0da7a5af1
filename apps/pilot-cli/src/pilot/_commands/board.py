"""`pilot board` and `pilot oracle`: import, generate, check and upgrade boards."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import attrs
from cyclopts import App, Parameter

from contracts import write_json
from diagnose import require_outside_boards, write_csv
from engine_bridge import (
    build_board,
    generate_board,
    import_board,
    measure_drift,
    screens,
    upgrade_board,
)
from pilot._boards import open_board, open_calculator
from pilot._errors import FAULT_FOUND, FINE, UsageError
from pilot._options import AsJson, NoCache, ReformOption
from pilot._screens.terminal import present, say, warn

app = App(name="board", help="Import, generate, check, audit and upgrade boards.")

_ORACLE_FORMAT = 1

NewBoard = Annotated[Path, Parameter(help="A new or empty folder for the board.")]
LawOption = Annotated[
    Path | None, Parameter(help="A change of law, as a TOML file, which the prompts will state.")
]


@app.command(name="import")
def import_(
    folder: Path,
    /,
    *,
    out_dir: NewBoard,
    reform: Annotated[
        str | None,
        Parameter(help="A reform of parameters alone, as `FILE.py:NAME`, to keep as conventions."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Make a small, self-contained board from one of PolicyBench's run folders.

    Parameters
    ----------
    folder
        The run folder, with scenarios.csv and reference_outputs.csv.
    """
    board = import_board(folder, out_dir, reform=reform)
    advice = f"Next, see whether the engine gives its references: pilot board check {out_dir}"
    present(as_json, board.describe(), [*screens.of_board(board), advice])


@app.command
def new(
    *,
    households: int,
    seed: int,
    out_dir: NewBoard,
    year: int = 2026,
    law: LawOption = None,
    hard: bool = False,
    no_cache: NoCache = False,
    as_json: AsJson = False,
) -> None:
    """Generate a board of synthetic households, with references from the installed engine.

    The households are plausible, but not representative of the population.

    Parameters
    ----------
    households
        How many. Without `--hard`, every 51 cover all states and DC.
    seed
        The same seed and engine give the same bytes.
    year
        The year that is asked about.
    hard
        Draw only households for which more than half of the amounts are not zero.
    """
    board = generate_board(
        out_dir, households=households, seed=seed, year=year, law=law, hard=hard, cache=not no_cache
    )
    present(as_json, board.describe(), screens.of_generated(board))


@app.command
def build(
    spreadsheet: Path,
    /,
    *,
    out_dir: NewBoard,
    year: int = 2026,
    law: LawOption = None,
    outputs: Annotated[Sequence[str], Parameter(consume_multiple=True)] = (),
    no_cache: NoCache = False,
    as_json: AsJson = False,
) -> None:
    """Make a board of your own households, with references from the installed engine.

    A reference that rests on something which the spreadsheet does not say is excluded.

    Parameters
    ----------
    spreadsheet
        A CSV or xlsx file with one row a person: household, person, state, age and any inputs.
    year
        The year that is asked about.
    outputs
        What to ask, in place of PolicyBench's outputs: any of those, or variables of the engine.
    """
    built = build_board(
        spreadsheet, out_dir, year=year, law=law, outputs=outputs, cache=not no_cache
    )
    for warning in built.board.warnings:
        warn(f"warning: {warning}")
    questions = {"questions": [*map(attrs.asdict, built.questions)]}
    present(as_json, built.board.describe() | questions, screens.of_built(built))


@app.command
def check(
    board: str,
    /,
    *,
    reform: ReformOption = None,
    files_only: bool = False,
    no_cache: NoCache = False,
    as_json: AsJson = False,
) -> int:
    """Validate a board, and list the references that the installed engine does not reproduce.

    Exits with 1 if there are any, and with 2 if a file is wrong.

    Parameters
    ----------
    board
        A board's folder, or `sample`.
    files_only
        Validate the files without loading the engine.
    """
    opened = open_board(board, cache=not no_cache)
    contents = opened.describe()
    if files_only:
        present(as_json, contents, screens.of_board(opened))
        return FINE
    if not as_json:
        say("\n".join(screens.of_board(opened)))
    with open_calculator(opened, reform=reform, no_cache=no_cache) as calculator:
        drift = measure_drift(opened, calculator, reform=reform)
    present(as_json, contents | drift.as_json(), screens.of_drift(drift))
    return FAULT_FOUND if drift.mismatches else FINE


@app.command
def upgrade(
    old: Path,
    /,
    *,
    out_dir: NewBoard,
    rename: Sequence[str] = (),
    drop: Sequence[str] = (),
    reform: ReformOption = None,
    no_cache: NoCache = False,
    as_json: AsJson = False,
) -> None:
    """Write the same households with the installed engine's references, and list those that moved.

    The old board is not touched, and runs made on it can be scored on the new one.

    Parameters
    ----------
    old
        The board's folder.
    rename
        `OLD=NEW`: an input, output or convention that the engine now has under another name.
    drop
        An input, output, convention or ruling to leave out.
    """
    done = upgrade_board(
        old, out_dir, rename=_pairs(rename), drop=drop, reform=reform, cache=not no_cache
    )
    for warning in done.board.warnings:
        warn(f"warning: {warning}")
    present(as_json, done.board.describe() | done.as_json(), screens.of_upgrade(done, out_dir))


app.command("pilot._commands.audit:audit", "audit", help="Find what the prompts leave open.")
app.command("pilot._commands.audit:rule", "rule", help="Try rulings on doubts, or apply them.")


def _pairs(renames: Sequence[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for given in renames:
        old, _, new = (part.strip() for part in given.partition("="))
        if not old or not new:
            raise UsageError(f"--rename takes OLD=NEW, not {given!r}.")
        if pairs.setdefault(old, new) != new:
            raise UsageError(f"--rename gives {old} two new names, {pairs[old]} and {new}.")
    return pairs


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
    summary = {"format": _ORACLE_FORMAT, **drift.as_json()}
    write_csv(rows_path, *screens.reproductions(drift))
    write_json(out_dir / "oracle_summary.json", summary)
    present(as_json, summary, screens.of_drift(drift))
    return FAULT_FOUND if drift.mismatches else FINE
