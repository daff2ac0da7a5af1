"""`pilot variables`."""

from engine_bridge import Guide
from pilot._boards import open_calculator
from pilot._errors import FINE, UsageError
from pilot._options import AsJson, NoCache, ReformOption
from pilot._screens.terminal import print_json, say, table


def variables(
    *query: str,
    limit: int = 10,
    reform: ReformOption = None,
    no_cache: NoCache = False,
    as_json: AsJson = False,
) -> int:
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
    if as_json:
        print_json(result)
    elif result["variables"]:
        table(
            ("name", "entity", "period", "type", "input", "label"),
            (
                (
                    *(found[field] for field in ("name", "entity", "period", "type")),
                    "yes" if found["input"] else "no",
                    found["label"],
                )
                for found in result["variables"]
            ),
        )
    else:
        say("No variable matches.")
    return FINE
