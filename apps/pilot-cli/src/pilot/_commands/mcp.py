"""`pilot mcp`."""

import asyncio
from importlib.util import find_spec

from pilot._boards import SAMPLE, open_board, open_calculator
from pilot._errors import FINE, UsageError
from pilot._options import BoardOption, NoCache, ReformOption


def mcp(
    *,
    board: BoardOption = None,
    reform: ReformOption = None,
    no_hints: bool = False,
    no_cache: NoCache = False,
) -> int:
    """Serve calculate_household, explain_variable and find_variables over MCP, on stdio.

    With a board, the engine takes its year and conventions. Without one: the plain engine, 2026.

    Parameters
    ----------
    no_hints
        Leave hints out of the calculator's results.
    """
    if find_spec("mcp") is None:
        raise UsageError(
            "This command needs the MCP SDK. In a clone, run `uv run --extra mcp pilot mcp`; "
            "elsewhere, install policybench-pilot with its `mcp` extra."
        )
    from pilot._mcp_server import serve

    # The sample is on the plain engine, and making it would hold up the handshake.
    law = None if board in (None, SAMPLE) else open_board(str(board))
    with open_calculator(law, reform=reform, no_cache=no_cache) as calculator:
        asyncio.run(serve(calculator, hints=not no_hints))
    return FINE
