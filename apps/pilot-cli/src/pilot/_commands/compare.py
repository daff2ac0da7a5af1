from pathlib import Path

import attrs

from pilot._errors import UsageError
from pilot._options import AsJson, BoardOption, Without
from pilot._pages.comparison import write_comparison
from pilot._results.opening import (
    common_board,
    compare_directories,
    directories_of,
    find_folders,
    warn_of_records,
)
from pilot._screens.comparison import show_comparison
from pilot._screens.terminal import print_json, say


def compare(
    *directories: Path,
    board: BoardOption = None,
    control: str | None = None,
    without: Without = None,
    output: Path | None = None,
    as_json: AsJson = False,
) -> int:
    """Rank runs on the households that they share, and test the differences between them.

    Parameters
    ----------
    directories
        Two or more runs on one board. A study's folder, or that of a predictions file, stands for
        all the runs in it.
    control
        The arm that each model's other arms are tested against. By default, `none`.
    output
        The page to write. By default, comparison.html in the first directory.
    """
    folders = find_folders(directories)
    runs = directories_of(folders)
    if len(runs) < 2:
        raise UsageError("Give at least two runs' directories. For one, use `pilot score`.")
    comparison = compare_directories(folders, common_board(runs, board), control, without or ())
    output = output or directories[0] / "comparison.html"
    write_comparison(output, comparison)
    if as_json:
        print_json({**attrs.asdict(comparison), "page": str(output)})
    else:
        show_comparison(comparison)
        say(f"Wrote {output}")
    return warn_of_records(comparison.damaged_records, comparison.edited_records)
