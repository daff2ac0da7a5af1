"""Loads the engine and applies conventions and a reform. Runs only in the engine's process."""

import sys
from importlib import import_module, util
from pathlib import Path
from types import FunctionType
from typing import Any

from engine_bridge._batching.findings import Findings
from engine_bridge._cache.store import Store
from engine_bridge._engine.conventions import apply_conventions
from engine_bridge._engine.jobs import Setup
from engine_bridge._engine.snapshot import import_system
from engine_bridge._errors import EngineError


def split_reform(reform: str) -> tuple[Path, str]:
    file, _, name = reform.rpartition(":")
    if not file.endswith(".py") or not name.isidentifier():
        raise EngineError(f"A reform is given as FILE.py:NAME, not {reform!r}.", kind="reform")
    path = Path(file).expanduser().absolute()
    if not path.is_file():
        raise EngineError(f"The reform's file {file} does not exist.", kind="reform", path=file)
    return path, name


def load_system(setup: Setup) -> Any:
    store = Store(setup.cache) if setup.cache and setup.snapshot else None
    system, is_packed = import_system(store)
    # Each parameter that a convention changes, as the engine has it, for what-ifs to put back.
    system.before_conventions = {}
    # Changing the one shared system takes a moment; `Simulation(reform=...)` builds a new one.
    if setup.conventions:
        apply_conventions(system, setup.conventions, store if is_packed else None)
    if setup.reform:
        apply_reform(system, setup.reform)
    if setup.conventions or setup.reform:
        # Clears cached instants, and brings the series that the engine derives up to date.
        system.modify_parameters(lambda parameters: parameters)
    _switch(system, setup)
    system.findings = Findings(Store(setup.findings), setup.reform)
    import_module("engine_bridge._batching.simulate")
    return system


def apply_reform(system: Any, reform: str) -> None:
    """NAME is a Reform class, a dictionary of parameter values, a tuple of those, or a function
    that returns one."""
    path, name = split_reform(reform)
    spec = util.spec_from_file_location("pilot_reform", path)
    assert spec is not None
    module = sys.modules[spec.name] = util.module_from_spec(spec)
    sys.path.append(str(path.parent))
    # Compiled files are checked by size and second, so a quick edit could run the old code.
    sys.dont_write_bytecode = True
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
        if name not in vars(module):
            raise EngineError(f"{path.name} defines no {name}", kind="reform", path=str(path))
        found = vars(module)[name]
        system.apply_reform_set(found() if isinstance(found, FunctionType) else found)
    except EngineError:
        raise
    except Exception as error:
        raise EngineError(
            f"the reform {path.name}:{name} failed ({type(error).__name__}: {error})",
            kind="reform",
            path=str(path),
        ) from error


def _switch(system: Any, setup: Setup) -> None:
    """Refuses a law that is unfit for the calculator's own year, before anything is asked."""
    from engine_bridge._engine.switches import UnfitLaw, in_year

    system.by_year = {}
    try:
        in_year(system, setup.year)
    except UnfitLaw as unfit:
        if unfit.path in setup.conventions:
            raise EngineError(str(unfit), kind="convention", path=unfit.path) from None
        raise EngineError(str(unfit), kind="reform", path=unfit.path) from None
