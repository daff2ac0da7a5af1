"""The engine's first import, with the work that cannot change its result taken out of the way.

While this process loads the variables, another reads the parameter files and the table of poverty
thresholds, with the engine's own functions. A release without one of them just goes without.
"""

import os
import pickle
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from importlib import import_module, util
from pathlib import Path
from typing import Any
from unittest.mock import patch

from engine_bridge._engine.jobs import CAN_FORK, in_a_child
from engine_bridge._engine.packing import dumps
from engine_bridge._engine.shortcuts import averaging_once, uprating_alike_once, was_read

SYSTEM = "policyengine_us.system"
CORE = "policyengine_core.taxbenefitsystems.tax_benefit_system"
FORECASTS = "spm_calculator.rolling_forecast"
_FILES = "policyengine_core.parameters.helpers"
_SHORTCUTS = (
    (
        "policyengine_core.parameters.operations.uprate_parameters",
        "uprate_parameter",
        uprating_alike_once,
    ),
    (
        "policyengine_us.parameters.uprating_extensions",
        "get_average_for_12_months_ending_august",
        averaging_once,
    ),
)


def first_import() -> Any:
    system_class = import_module(CORE).TaxBenefitSystem
    load_parameters = system_class.load_parameters
    with ExitStack() as patches:

        def replace(module: str, name: str, wrap: Callable[[Any], Any]) -> None:
            with suppress(AttributeError, KeyError):
                owner = sys.modules[module]
                patches.enter_context(patch.object(owner, name, wrap(getattr(owner, name))))

        def load_with_shortcuts(system: Any, folder: Any) -> None:
            # Only now has the engine imported those modules.
            for module, name, shortcut in _SHORTCUTS:
                if was_read(getattr(sys.modules.get(module), name, None)):
                    replace(module, name, shortcut)
            load_parameters(system, folder)

        patches.enter_context(patch.object(system_class, "load_parameters", load_with_shortcuts))
        if CAN_FORK:
            ahead = _in_another_process(_read_ahead)
            replace(_FILES, "_load_yaml_file", lambda read: answering(ahead, read))
            with suppress(ImportError):
                import_module(FORECASTS)
            replace(FORECASTS, "load_forecast", lambda load: answering(ahead, load))
        return import_module(SYSTEM).system


def answering(known: Callable[[], dict[Any, Any]], function: Any) -> Callable[..., Any]:
    """`function`, except that it hands out each known result, by its arguments, once."""

    def answer(*given: Any, **named: Any) -> Any:
        if named or given not in known():
            return function(*given, **named)
        return known().pop(given)

    return answer


def _read_ahead() -> dict[tuple[Any, ...], Any]:
    """Each parameter file's content by its path, and the forecast by no argument."""
    folder = Path(util.find_spec("policyengine_us").origin).parent  # type: ignore[union-attr, arg-type]
    read = import_module(_FILES)._load_yaml_file
    files = {(str(path),): read(path) for path in (folder / "parameters").rglob("*.yaml")}
    return {(): import_module(FORECASTS).load_forecast(), **files}


def _in_another_process(work: Callable[[], dict[Any, Any]]) -> Callable[[], dict[Any, Any]]:
    """Starts the work, and returns what waits for its result. That is empty if the work failed."""
    receiving, sending = os.pipe()

    def work_and_send() -> None:
        os.close(receiving)
        with os.fdopen(sending, "wb") as pipe:
            pipe.write(dumps(work()))

    child = in_a_child(work_and_send)
    os.close(sending)

    @cache
    def result() -> dict[Any, Any]:
        with os.fdopen(receiving, "rb") as pipe:
            content = pipe.read()
        os.waitpid(child, 0)
        with suppress(EOFError, pickle.UnpicklingError):
            return dict(pickle.loads(content))
        return {}

    return result
