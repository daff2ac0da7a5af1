"""The `pilot` command. A command's module loads only when it is used, which keeps start-up fast."""

import atexit
import gc
import sys
from collections.abc import Sequence
from importlib.metadata import version

from cyclopts import App, CycloptsError, Parameter

from pilot._errors import BAD_INPUT, FINE, INTERRUPTED, UsageError
from pilot._screens.engine_progress import engine_progress
from pilot._screens.terminal import outlive_readers, warn

# Each command's place in `_commands`, and its line of help.
_COMMANDS = {
    "demo": ("demo:demo", "Run the whole job on simulated models, with no key."),
    "run": ("run:run", "Ask a model about a board's households, under a hard budget."),
    "score": ("results:score", "Score a run, or a predictions file."),
    "diagnose": ("misses:diagnose", "Explain every miss of a run."),
    "report": ("misses:report", "Write a run's report as one page."),
    "compare": ("results:compare", "Rank runs, and test the differences between them."),
    "power": ("results:power", "Say how many households and repeats a study needs."),
    "publish": ("publish:publish", "Write a run or a study as a folder that anyone can check."),
    "verify": ("publish:verify", "Check a published folder against its journal."),
    "show": ("show:show", "Print one conversation."),
    "export": ("show:export", "Write a run as PolicyBench's predictions.csv rows."),
    "models": ("models:models", "List model cards and prices."),
    "check": ("models:check", "Try a model's card on its provider, for cents."),
    "oracle": ("board:oracle", "Check that the calculator gives a board's references."),
    "why": ("calculator:why", "Show how the engine comes to a reference."),
    "calc": ("calculator:calc", "Run calculator calls from a file."),
    "variables": ("calculator:variables", "Search the engine's variables."),
    "mcp": ("calculator:mcp", "Serve the calculator over MCP."),
    "study": ("run:study", "Run many models, arms and repeats under one budget."),
    "board": ("board:app", "Import, generate, check and audit boards."),
    "boundary": ("boundary:app", "Run, verify and compare matched-pair action experiments."),
}
_LIBRARY_ERRORS = {
    "boundary": "BoundaryError",
    "contracts": "ContractsError",
    "diagnose": "RecordError",
    "engine_bridge": "BridgeError",
}


def build_app() -> App:
    app = App(
        name="pilot",
        help="Test how language models use a calculator, and when they act.",
        version=lambda: version("policybench-pilot"),
        default_parameter=Parameter(negative=()),
        result_action="return_value",
    )
    for position, (name, (place, summary)) in enumerate(_COMMANDS.items()):
        app.command(f"pilot._commands.{place}", name, help=summary, sort_key=position)
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    outlive_readers()
    # Imports make many objects and no garbage, so Python's frequent collections only cost time.
    gc.set_threshold(20_000)
    # Python's last collection of every imported object would be a quarter of a short command.
    atexit.register(gc.freeze)
    try:
        with engine_progress():
            status = build_app()(arguments, exit_on_error=False, print_error=False)
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception as error:
        if not isinstance(error, _expected_errors()):
            raise
        warn(f"error: {error}")
        return BAD_INPUT
    return status if isinstance(status, int) else FINE


def _expected_errors() -> tuple[type[Exception], ...]:
    # A library that was never imported has raised nothing, and importing it now would be slow.
    loaded = [
        getattr(sys.modules[library], name)
        for library, name in _LIBRARY_ERRORS.items()
        if library in sys.modules
    ]
    return (UsageError, CycloptsError, OSError, *loaded)
