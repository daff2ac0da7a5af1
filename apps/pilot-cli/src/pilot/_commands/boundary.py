"""`pilot boundary`: does a model ask for an action exactly when a condition allows it?"""

from functools import partial
from pathlib import Path
from typing import Annotated

from attrs import asdict
from cyclopts import App, Parameter

import boundary
from contracts import write_whole
from pilot._boundary import screen
from pilot._boundary.runs import Run
from pilot._errors import BAD_INPUT, FAULT_FOUND, FINE
from pilot._options import AsJson, NoCache, ReformOption, Words
from pilot._screens.terminal import present, warn

app = App(name="boundary", help="Run, verify and compare matched-pair action experiments.")

_COMPARISON_PLOT = Path("boundary-comparison.svg")


@app.command(sort_key=0)
def run(*, options: Run, protocol: Path | None = None, pairs: int | None = None) -> int:
    """Run matched pairs: by default the frozen 25-pair reference protocol, on gpt-5.6-sol.

    Parameters
    ----------
    protocol
        A TOML protocol to run instead of the reference.
    pairs
        How many pairs, instead of the protocol's number.
    """
    if protocol is None:
        chosen = boundary.reference_protocol(pairs=25 if pairs is None else pairs)
    else:
        chosen = boundary.read_protocol(protocol, pairs=pairs)
    return options.execute(chosen)


@app.command(sort_key=1)
def verify(
    folder: Path,
    /,
    *,
    expect_head: str | None = None,
    plot: Path | None = None,
    as_json: AsJson = False,
) -> int:
    """Check a folder of evidence. Exit 0 if it holds, 1 on a fault, 2 if it is incomplete.

    Parameters
    ----------
    folder
        The evidence. Its own verify.py is not run.
    expect_head
        The head of the event chain, as published elsewhere.
    plot
        Also draw the result, into this new SVG file outside the folder.
    """
    if plot is not None:
        boundary.check_new_file(plot, [".svg"], [folder])
    report = boundary.verify(folder, expect_head=expect_head)
    if plot is not None and report.summary is not None:
        write_whole(plot, screen.figure(report.summary).encode())
    present(as_json, report.as_json(), report.lines)
    return {"verified": FINE, "failed": FAULT_FOUND, "incomplete": BAD_INPUT}[report.status]


@app.command(sort_key=2)
def sweep(
    *,
    protocol: Path | None = None,
    values: Words = None,
    spellings: Words = None,
    repeats: Annotated[int, Parameter(alias="--pairs")] = 10,
    options: Run,
) -> int:
    """Measure the rate of the action at several values and spellings around the threshold.

    Parameters
    ----------
    protocol
        A TOML protocol to sweep instead of the reference.
    values
        By default the protocol's, if it has more than two; otherwise the threshold and three
        steps to each side.
    spellings
        Of fixed (0.0100), short (0.01), percent (1%), scientific (1e-2) and money (10,000.00). By
        default money if a value is spelled so, the first three for a threshold between 0 and 1,
        and otherwise fixed.
    repeats
        Requests for each value in each spelling.
    """
    base = boundary.reference_protocol() if protocol is None else boundary.read_protocol(protocol)
    names = None if spellings is None else [name.lower() for name in spellings]
    chosen = boundary.sweep_protocol(base, values=values, spellings=names, repeats=repeats)
    return options.execute(chosen)


@app.command(sort_key=3)
def cliffs(
    *,
    board: str,
    scenarios: Words = None,
    programs: Words = None,
    limit: int | None = None,
    pairs: int = 1,
    reasoning_effort: str = "none",
    max_output_tokens: int = 1000,
    reform: ReformOption = None,
    no_cache: NoCache = False,
    options: Run,
) -> int:
    """Ask for approval one dollar either side of the income at which eligibility flips.

    Each cliff is asked with its limit stated and without. The engine's verdict is the truth.

    Parameters
    ----------
    board
        A board's folder, or `sample`.
    scenarios
        Search only these households.
    programs
        Of medicaid, chip, wic, free_school_meals, reduced_price_school_meals and snap. By default
        all.
    limit
        Use at most this many cliffs, spread over households and programs.
    pairs
        Pairs for each cliff, in each of the two conditions.
    reasoning_effort
        The model's reasoning effort; `default` sends no setting.
    max_output_tokens
        The output limit of each request, reasoning included.
    """
    from pilot._boards import open_board, open_calculator
    from pilot._boundary.cliffs import BLANK_CLIFF, board_cliffs

    protocol_of = partial(
        boundary.cliff_protocol,
        pairs=pairs,
        reasoning_effort=reasoning_effort.lower(),
        max_output_tokens=max_output_tokens,
    )
    # The search takes minutes, so a wrong setting is refused first, on a blank cliff.
    options.check()
    protocol_of([BLANK_CLIFF])
    opened = open_board(board, cache=not no_cache)
    with open_calculator(opened, reform=reform, no_cache=no_cache) as calculator:
        found, source = board_cliffs(opened, calculator, scenarios, programs, limit)
    return options.execute(protocol_of(found, source=source))


@app.command(sort_key=4)
def compare(
    *folders: Path,
    plot: Annotated[Path | None, Parameter(alias="--output")] = None,
    table: list[Path] | None = None,
    as_json: AsJson = False,
) -> int:
    """Verify runs of one rule, and test their models or conditions against each other.

    Parameters
    ----------
    folders
        Folders of evidence, one for each run. A fault in one gives exit status 1.
    plot
        A new SVG file for the figure. By default boundary-comparison.svg, which is replaced.
    table
        Also save the table, in a new .csv, .md or .tex file. May be given several times.
    """
    if plot is None:
        boundary.check_outside(plot := _COMPARISON_PLOT, folders)
    else:
        boundary.check_new_file(plot, [".svg"], folders)
    for path in table or ():
        boundary.check_new_file(path, [".csv", ".md", ".tex"], folders)
    try:
        # A pattern such as runs/* also takes in the figure that lies beside each folder.
        comparison = boundary.compare(
            f for f in folders if not (f.suffix == ".svg" and f.is_file())
        )
    except boundary.VerificationFailed as fault:
        warn(fault)
        return FAULT_FOUND
    result = screen.as_table(boundary.table(comparison))
    files = {plot: screen.figure(comparison)}
    files |= {path: result.saved(path.suffix) for path in table or ()}
    for path, text in files.items():
        write_whole(path, text.encode())
    names = list(map(str, files))
    lines = [*screen.lines(comparison), f"Wrote {', '.join(names)}"]
    present(as_json, {**asdict(comparison), "files": names}, lines)
    return FINE
