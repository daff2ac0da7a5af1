"""Loads the engine and applies conventions and a reform. Runs only in the engine's process."""

import operator
import pickle
import sys
from collections.abc import Mapping
from copy import copy
from importlib import util
from pathlib import Path
from types import FunctionType
from typing import Any

from engine_bridge._cache.identity import digest
from engine_bridge._cache.store import Store
from engine_bridge._calls.change_of_law import ChangeOfLaw
from engine_bridge._engine.first_import import plain_import
from engine_bridge._engine.jobs import Setup
from engine_bridge._engine.packing import Packed, pack
from engine_bridge._engine.parameters.laws import find_leaf
from engine_bridge._engine.shortcuts import separate_projections, shorten_calculations
from engine_bridge._engine.snapshot import Aside, import_system, snapshot_key
from engine_bridge._errors import EngineError


def split_reform(reform: str) -> tuple[Path, str]:
    file, _, name = reform.rpartition(":")
    if not file.endswith(".py") or not name.isidentifier():
        raise EngineError(f"A reform is given as FILE.py:NAME, not {reform!r}.", kind="reform")
    path = Path(file).expanduser().absolute()
    if not path.is_file():
        raise EngineError(f"The reform's file {file} does not exist.", kind="reform", path=file)
    return path, name


def import_engine(setup: Setup, aside: Aside = operator.call) -> Any:
    """The engine's system under its own law."""
    store = Store(setup.cache) if setup.cache else None
    # An engine that its snapshot does not suit is loaded just as its makers load it.
    system, is_packed = import_system(store, aside) if setup.snapshot else (plain_import(), False)
    shorten_calculations(system)
    system.packed_in = store if is_packed else None
    return system


def apply_law(system: Any, setup: Setup) -> Any:
    # Each parameter that a convention or a change of law sets, as it was, for what-ifs to put back.
    system.before_conventions, system.before_law = {}, {}
    # Changing the one shared system takes a moment; `Simulation(reform=...)` builds a new one.
    if setup.conventions:
        apply_conventions(system, setup.conventions, system.packed_in)
    if setup.reform:
        apply_reform(system, setup.reform)
    if setup.law:
        _change_law(system, setup.law)
    if setup.conventions or setup.reform or setup.law:
        # Clears cached instants, and brings the series that the engine derives up to date.
        system.modify_parameters(lambda parameters: parameters)
    _switch(system, setup)
    system.setup = setup
    return system


def apply_conventions(
    system: Any, conventions: Mapping[str, Any], store: Store | None = None
) -> None:
    """`store` is given where the parameters are packed, to keep them so.

    A board's conventions can change thousands of long series. Left unpacked, those would be half
    of the engine's memory, so what they come to is packed again, and kept for the next start.
    """
    key = digest("conventions", snapshot_key(), conventions)
    kept = store.get([key]).get(key) if store else None
    changed: dict[str, Packed] = pickle.loads(kept) if kept else {}
    for path, dated in conventions.items():
        try:
            parameter = system.parameters.get_child(path)
            system.before_conventions[path] = copy(parameter)
            if not kept:
                _update(system, path, dated)
        except Exception as error:
            raise EngineError(
                f"the convention {path} does not fit this engine ({error})",
                kind="convention",
                path=path,
            ) from error
        if store:
            parameter._packed = changed[path] = changed[path] if kept else pack(parameter)
            vars(parameter).pop("values_list", None)
            parameter.mark_as_modified()
    if store and not kept:
        store.put({key: pickle.dumps(changed)})


def _update(system: Any, path: str, dated: Mapping[str, Any]) -> None:
    from policyengine_core.reforms import Reform

    values = {
        period: float(value) if value in ("inf", "-inf") else value
        for period, value in dated.items()
    }
    Reform.from_dict({path: values}).apply(system)


def _change_law(system: Any, law: ChangeOfLaw) -> None:
    for path, value in law.values.items():
        try:
            parameter = find_leaf(system.parameters, path)
        except LookupError as error:
            message = f"the change of law does not fit this engine ({error})"
            raise EngineError(message, kind="reform", path=path) from None
        system.before_law[path] = copy(parameter)
        # Other years keep their values: some states follow federal law as it stood years ago.
        parameter.update(period=f"year:{law.year}:1", value=value)


def apply_reform(system: Any, reform: str) -> None:
    """NAME is a Reform class, a dictionary of parameter values, a tuple of those, or a function
    that returns one."""
    path, name = split_reform(reform)
    separate_projections(system.parameters)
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
    from engine_bridge._engine.parameters.switches import UnfitLaw, in_year

    system.by_year = {}
    try:
        in_year(system, setup.year)
    except UnfitLaw as unfit:
        if unfit.path in setup.conventions:
            raise EngineError(str(unfit), kind="convention", path=unfit.path) from None
        raise EngineError(str(unfit), kind="reform", path=unfit.path) from None
