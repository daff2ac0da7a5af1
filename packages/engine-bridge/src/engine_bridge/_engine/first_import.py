"""The engine's first import, with the work that cannot change its result taken out of the way.

Other processes do some of the engine's own functions ahead of it. One reads the parameter files
while this one loads the variables, and the next checks the table of poverty thresholds while this
one builds the parameters. A release without one of those functions just goes without.
"""

import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cached_property, partial
from importlib import import_module, util
from pathlib import Path
from typing import Any
from unittest.mock import patch

from engine_bridge._engine.forks import in_another_process
from engine_bridge._engine.jobs import CAN_FORK
from engine_bridge._engine.shortcuts import averaging_once, uprating_alike_once, was_read

SYSTEM = "policyengine_us.system"
CORE = "policyengine_core.taxbenefitsystems.tax_benefit_system"
FORECASTS = "spm_calculator.rolling_forecast"
_POVERTY = "policyengine_us.spm"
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


def plain_import() -> Any:
    return import_module(SYSTEM).system


def first_import() -> Any:
    system_class = import_module(CORE).TaxBenefitSystem
    load_variables = system_class.add_variables_from_directory
    with ExitStack() as patches:

        def replace(module: str, name: str, wrap: Callable[[Any], Any]) -> None:
            with suppress(AttributeError, KeyError):
                owner = sys.modules[module]
                patches.enter_context(patch.object(owner, name, wrap(getattr(owner, name))))

        def later(create: Any) -> Callable[..., _Later]:
            def begin(*given: Any, **named: Any) -> _Later:
                ahead = in_another_process(lambda: {(): import_module(FORECASTS).load_forecast()})
                replace(_POVERTY, "load_forecast", partial(answering, ahead))
                return _Later(partial(create, *given, **named))

            return begin

        def load_with_shortcuts(system: Any, folder: Any) -> None:
            # Only now has the engine imported those modules.
            system_class.add_variables_from_directory = load_variables
            for module, name, shortcut in _SHORTCUTS:
                if was_read(getattr(sys.modules.get(module), name, None)):
                    replace(module, name, shortcut)
            if CAN_FORK:
                replace(SYSTEM, "create_spm_provider", later)
            load_variables(system, folder)

        patches.enter_context(
            patch.object(system_class, "add_variables_from_directory", load_with_shortcuts)
        )
        if CAN_FORK:
            replace(_FILES, "_load_yaml_file", partial(answering, in_another_process(_read_files)))
        system = plain_import()
        for name, value in vars(system).items():
            if isinstance(value, _Later):
                setattr(system, name, value.made)
        return system


class _Later:
    """Stands for an object that is made only when it is first used."""

    def __init__(self, make: Callable[[], Any]) -> None:
        self._make = make

    @cached_property
    def made(self) -> Any:
        return self._make()

    def __getattr__(self, name: str) -> Any:
        return getattr(self.made, name)


def answering(known: Callable[[], dict[Any, Any]], function: Any) -> Callable[..., Any]:
    """`function`, except that it hands out each known result, by its arguments, once."""

    def answer(*given: Any, **named: Any) -> Any:
        if named or given not in known():
            return function(*given, **named)
        return known().pop(given)

    return answer


def _read_files() -> dict[tuple[Any, ...], Any]:
    """Each parameter file's content, by its path."""
    folder = Path(util.find_spec("policyengine_us").origin).parent  # type: ignore[union-attr, arg-type]
    read = import_module(_FILES)._load_yaml_file
    return {(str(path),): read(path) for path in (folder / "parameters").rglob("*.yaml")}
