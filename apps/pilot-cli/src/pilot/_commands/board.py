"""`pilot board`: import, generate, check and upgrade boards."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter

from engine_bridge import Board, generate_board, import_board, measure_drift, upgrade_board
from pilot._boards import open_board, open_calculator
from pilot._errors import FAULT_FOUND, FINE, UsageError
from pilot._options import AsJson, NoCache, ReformOption
from pilot._results.scoring import require_outside_boards
from pilot._screens.drift import drift_json, show_drift
from pilot._screens.terminal import print_json, say, table, warn
from pilot._screens.upgrade import show_upgrade, upgrade_json

app = App(name="board", help="Import, generate, check and upgrade boards.")

NewBoard = Annotated[Path, Parameter(name="--out-dir", help="A new or empty folder for the board.")]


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
) -> int:
    """Make a small, self-contained board from one of PolicyBench's run folders.

    Parameters
    ----------
    folder
        The run folder, with scenarios.csv and reference_outputs.csv.
    """
    require_outside_boards(out_dir / "scenarios.csv")
    contents = _contents(import_board(folder, out_dir, reform=reform))
    if as_json:
        print_json(contents)
    else:
        _show(contents)
        say(f"Next, see whether the engine gives its references: pilot board check {out_dir}")
    return FINE


@app.command
def new(
    *,
    households: int,
    seed: int,
    out_dir: NewBoard,
    no_cache: NoCache = False,
    as_json: AsJson = False,
) -> int:
    """Generate a board of synthetic households, with references from the installed engine.

    The households are plausible, but not representative of the population.

    Parameters
    ----------
    households
        How many. Every 51 cover all states and DC.
    seed
        The same seed and engine give the same bytes.
    """
    require_outside_boards(out_dir / "scenarios.csv")
    board = generate_board(out_dir, households=households, seed=seed, cache=not no_cache)
    contents = _contents(board)
    if as_json:
        print_json(contents)
    else:
        table(("program", "scored references that are not zero"), contents["nonzero"].items())
        _show(contents)
        say("The households are synthetic, and not representative of the population.")
    return FINE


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
    contents = _contents(opened)
    if not as_json:
        _show(contents)
    if files_only:
        if as_json:
            print_json(contents)
        return FINE
    with open_calculator(opened, reform=reform, no_cache=no_cache) as calculator:
        drift = measure_drift(opened, calculator, reform=reform)
    if as_json:
        print_json(contents | drift_json(drift))
    else:
        show_drift(drift)
    return FAULT_FOUND if drift.mismatches else FINE


@app.command
def upgrade(
    old: Path,
    /,
    *,
    out_dir: NewBoard,
    rename: Annotated[Sequence[str], Parameter(negative=())] = (),
    drop: Annotated[Sequence[str], Parameter(negative=())] = (),
    reform: ReformOption = None,
    no_cache: NoCache = False,
    as_json: AsJson = False,
) -> int:
    """Write the same households with the installed engine's references, and list those that moved.

    The old board is not touched, and runs made on it can be scored on the new one.

    Parameters
    ----------
    old
        The board's folder.
    rename
        `OLD=NEW`: an input, output or convention that the engine now has under another name.
    drop
        An input, output or convention to leave out.
    """
    require_outside_boards(out_dir / "scenarios.csv")
    done = upgrade_board(
        old, out_dir, rename=_pairs(rename), drop=drop, reform=reform, cache=not no_cache
    )
    for warning in done.board.warnings:
        warn(f"warning: {warning}")
    if as_json:
        print_json(_contents(done.board) | upgrade_json(done))
    else:
        show_upgrade(done, out_dir)
    return FINE


def _pairs(renames: Sequence[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for given in renames:
        old, _, new = (part.strip() for part in given.partition("="))
        if not old or not new:
            raise UsageError(f"--rename takes OLD=NEW, not {given!r}.")
        if pairs.setdefault(old, new) != new:
            raise UsageError(f"--rename gives {old} two new names, {pairs[old]} and {new}.")
    return pairs


def _contents(board: Board) -> dict[str, Any]:
    asked = [(household, output) for household in board.households for output in household.outputs]
    nonzero = dict.fromkeys(sorted({output.group for _, output in asked}), 0)
    for household, output in asked:
        if household.references[output.key] and output.key not in household.excluded:
            nonzero[output.group] += 1
    excluded = sum(len(household.excluded) for household in board.households)
    return {
        "board": board.identity,
        "year": board.year,
        "households": len(board.households),
        "states": len({household.state for household in board.households}),
        "scored_outputs": len(asked) - excluded,
        "excluded_outputs": excluded,
        "nonzero": nonzero,
        "board_engine_version": board.engine_version,
        "conventions": len(board.conventions),
        "prompt_source": board.prompt(board.households[0], "tool").source,
        "prediction_models": list(board.prediction_models),
        "warnings": list(board.warnings),
    }


def _show(contents: dict[str, Any]) -> None:
    version = contents["board_engine_version"]
    lines = {
        "Board": contents["board"][:16],
        "Households": "{households:,} for {year}, in {states} state(s)".format_map(contents),
        "References": "{scored_outputs:,} scored, {excluded_outputs:,} excluded".format_map(
            contents
        ),
        "Made with": f"policyengine-us {version}" if version else "an engine that it does not name",
        "Conventions": f"{contents['conventions']:,} parameter(s)",
        "Prompts": "the board's own" if contents["prompt_source"] == "board" else "rendered",
        "Frozen answers": ", ".join(contents["prediction_models"]) or "none",
    }
    for title, text in lines.items():
        say(f"{title + ':':<16}{text}")
