"""`pilot calc`: the calculator tool, from a file."""

import json
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from pilot._errors import FINE, UsageError
from pilot._options import BoardOption, NoCache, ReformOption

# Large enough to batch well, and small enough that a long file shows results as it goes.
_CALLS_AT_ONCE = 2000


def calc(
    file: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    board: BoardOption = None,
    reform: ReformOption = None,
    hints: Annotated[bool, Parameter(negative=())] = False,
    no_cache: NoCache = False,
) -> int:
    """Run calculations as a model would, and print one tool result a line.

    Without a board it uses the plain engine and the year 2026. An invalid call gets the same
    error result as a model would get, and the exit status is still 0. A call may also hold a
    `what_if`, as the witness of a diagnosis does.

    Parameters
    ----------
    file
        Arguments of `calculate_household`, one JSON object a line; `-` for standard input.
    hints
        Correct, refuse or hint at what the engine would misread, and say how it understood the
        household.
    """
    from engine_bridge import Guide
    from pilot._boards import open_board, open_calculator

    calls = _read_calls(file)
    opened = None if board is None else open_board(board, cache=not no_cache)
    with open_calculator(opened, reform=reform, no_cache=no_cache) as calculator:
        tool = Guide(calculator) if hints else calculator
        for start in range(0, len(calls), _CALLS_AT_ONCE):
            some = calls[start : start + _CALLS_AT_ONCE]
            for result in tool.call_many(some):
                print(json.dumps(result))
            sys.stdout.flush()
    return FINE


def _read_calls(file: str) -> list[str]:
    content = sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes()
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        name = "Standard input" if file == "-" else file
        raise UsageError(f"{name} is not UTF-8 text. Save it as UTF-8.") from None
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        # Not `splitlines`, which also splits at characters that a JSON string may hold.
        return [line for line in text.replace("\r", "\n").split("\n") if line.strip()]
    # One call, however many lines an editor has spread it over.
    return [text]
