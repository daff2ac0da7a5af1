"""`pilot calc`, `why`, `variables` and `mcp`: the calculator by itself."""

import json
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from engine_bridge import Guide, derive_reference, read_calls, serve_mcp
from pilot._boards import SAMPLE, open_board, open_calculator
from pilot._errors import UsageError
from pilot._options import AsJson, BoardOption, NoCache, ReformOption
from pilot._screens.terminal import present

# Large enough to batch well, and small enough that a long file shows results as it goes.
_CALLS_AT_ONCE = 2000


def calc(
    file: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    board: BoardOption = None,
    reform: ReformOption = None,
    hints: bool = False,
    no_cache: NoCache = False,
) -> None:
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
    calls = read_calls(sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes())
    opened = None if board is None else open_board(board, cache=not no_cache)
    with open_calculator(opened, reform=reform, no_cache=no_cache) as calculator:
        tool = Guide(calculator) if hints else calculator
        for start in range(0, len(calls), _CALLS_AT_ONCE):
            some = calls[start : start + _CALLS_AT_ONCE]
            for result in tool.call_many(some):
                print(json.dumps(result))
            sys.stdout.flush()


def why(
    scenario: str,
    output: str,
    /,
    *,
    board: str,
    person: str | None = None,
    depth: Annotated[int | None, Parameter(validator=validators.Number(gte=0))] = None,
    reform: ReformOption = None,
    no_cache: NoCache = False,
    as_json: AsJson = False,
) -> None:
    """Show how the engine comes to a household's reference, step by step.

    Parameters
    ----------
    scenario
        The household's id.
    output
        One of the household's outputs, or any variable of the engine.
    board
        A board's folder, or `sample`.
    person
        With a variable of the engine, the person to ask about.
    depth
        Show all that bears on the result, to this many levels. By default, about one screen.
    """
    opened = open_board(board, cache=not no_cache)
    household = opened.household(scenario)
    with open_calculator(opened, reform=reform, no_cache=no_cache) as calculator:
        derived = derive_reference(household, calculator, output, person)
    present(as_json, derived.to_json(depth), [derived.text(depth)])


def variables(
    *query: str,
    limit: int = 10,
    reform: ReformOption = None,
    no_cache: NoCache = False,
    as_json: AsJson = False,
) -> None:
    """Search the engine's variables by name, label and description.

    The first search loads the engine to list its variables. Later ones use the cache.

    Parameters
    ----------
    query
        Plain words or a guessed name, such as `food stamps` or `taxable_interest`.
    limit
        How many variables to show.
    """
    with open_calculator(None, reform=reform, no_cache=no_cache) as calculator:
        result = Guide(calculator).find_variables({"query": " ".join(query), "limit": limit})
    if "problems" in result:
        raise UsageError("; ".join(result["problems"]))
    columns = ("name", "entity", "period", "type", "input", "label")
    found = (each | {"input": "yes" if each["input"] else "no"} for each in result["variables"])
    rows = [[each[column] for column in columns] for each in found]
    present(as_json, result, [(columns, rows) if rows else "No variable matches."])


def mcp(
    *,
    board: BoardOption = None,
    reform: ReformOption = None,
    no_hints: bool = False,
    no_cache: NoCache = False,
) -> None:
    """Serve calculate_household, explain_variable and find_variables over MCP, on stdio.

    With a board, the engine takes its year and conventions. Without one: the plain engine, 2026.

    Parameters
    ----------
    no_hints
        Leave hints out of the calculator's results.
    """
    # The sample is on the plain engine, and making it would hold up the handshake.
    law = None if board in (None, SAMPLE) else open_board(str(board))
    with open_calculator(law, reform=reform, no_cache=no_cache) as calculator:
        serve_mcp(calculator, hints=not no_hints)
