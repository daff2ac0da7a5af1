from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from pilot._errors import FINE
from pilot._options import AsJson, BoardOption, ReformOption
from pilot._publication import publishing
from pilot._publication.checksums import digest_of
from pilot._screens.figures import plural
from pilot._screens.terminal import print_json, say


def publish(
    directory: Path,
    /,
    *,
    output: Annotated[Path, Parameter(name="--output")],
    board: BoardOption = None,
    reform: ReformOption = None,
    as_json: AsJson = False,
) -> int:
    """Write a run or a study as one folder that anyone can check, and print the digest to cite.

    Parameters
    ----------
    directory
        The `--out-dir` of `pilot run` or `pilot study run`. It is only read.
    output
        A new or empty folder.
    """
    written = publishing.publish(directory, output, board=board, reform=reform)
    digest = digest_of(output)
    if as_json:
        print_json({"path": str(output), "digest": digest, "simulated": written.simulated})
        return FINE
    mark = " (simulated)" * written.simulated
    say(
        f"Wrote {output}: {plural(written.runs, 'run')}, {plural(written.records, 'record')}{mark}."
    )
    say(f"Digest to cite: {digest}")
    say("Anyone can check it with: pilot verify FOLDER --expect DIGEST")
    return FINE
