"""Imports the engine from a snapshot of what its first import worked out.

Most of a plain import goes to reading parameter files and extending their series, to compiling and
inspecting variable files, and to validating a table of poverty thresholds, with the same result
every time. The first start keeps those results. Later ones hand them to the engine's own
constructor and skip the steps that made them.

This reaches into the engine, and a later release may build itself otherwise. So the first start
also keeps a hash of the system that it got, and the first start from the snapshot must arrive at
the same one. If it does not, or fails, that installation is imported plainly from then on.
"""

import hashlib
import marshal
import operator
import pickle
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from importlib import import_module, util
from typing import Any

from engine_bridge._cache.identity import digest, installation
from engine_bridge._cache.store import Store
from engine_bridge._engine import describe, packing
from engine_bridge._engine.first_import import CORE, FORECASTS, SYSTEM, answering, first_import
from engine_bridge._errors import EngineError

# Raise this when a change alters what a snapshot holds.
_FORMAT = 4
_STEPS = (
    "set_irs_uprating_parameter",
    "homogenize_parameter_structures",
    "propagate_parameter_metadata",
    "interpolate_parameters",
    "add_per_capita_parameters_for_parameter_uprating",
    "uprate_parameters",
    "backdate_parameters",
)
# Core's own caches, of compiled files by their hash and of its verdict on each formula's code.
_CORE_CACHES = (
    (CORE, "_variable_file_code"),
    ("policyengine_core.variables.formula_randomness", "_cache"),
)
_DATES_TRIED = ("2018-01-01", "2025-12-31", "2026-01-01")
_FAITHFUL = b"faithful"

#: Does work whose end need not be waited for.
Aside = Callable[[Callable[[], None]], None]


class SnapshotError(EngineError):
    """The snapshot does not suit this engine, and the process that tried it is spoiled."""


def snapshot_key() -> str:
    return digest("snapshot", _FORMAT, installation(), sys.version)


def import_system(store: Store | None, aside: Aside = operator.call) -> tuple[Any, bool]:
    """The engine's system, and whether it came from the snapshot."""
    if store is None:
        return first_import(), False
    key = snapshot_key()
    verdict_key = f"verdict {key}"

    def keep() -> None:
        try:
            store.put({key: _take(system)})
        except Exception as error:
            store.put({verdict_key: f"it could not be taken ({error!r})".encode()})

    kept = store.get([key, verdict_key])
    verdict = kept.get(verdict_key)
    if verdict not in (None, _FAITHFUL):
        raise SnapshotError(verdict.decode())
    if key not in kept:
        system = first_import()
        aside(keep)
        return system, False
    try:
        system, expected = _restore(kept.pop(key))
    except MemoryError:
        raise
    except Exception as error:
        verdict = f"the engine does not start from it ({error!r})".encode()
    else:
        if verdict == _FAITHFUL:
            return system, True
        verdict = _FAITHFUL if _summary(system) == expected else b"it gives another system"
    store.put({verdict_key: verdict})
    if verdict != _FAITHFUL:
        raise SnapshotError(verdict.decode())
    return system, True


def _summary(system: Any, pack: Callable[[Any], packing.Packed] = packing.pack) -> str:
    content = hashlib.sha256()
    for number, node in enumerate(system.parameters.get_descendants()):
        content.update(repr((node.name, node.metadata)).encode())
        if hasattr(node, "update"):
            dates, values = pack(node)
            content.update("".join(dates).encode() + values)
            # A packed parameter is looked up by our code, which must agree with core's.
            if number % 20 == 0:
                content.update(repr([node(date) for date in _DATES_TRIED]).encode())
    for definition in describe.definitions(system):
        content.update(definition)
    return content.hexdigest()


def _take(system: Any) -> bytes:
    caches = [getattr(sys.modules.get(module), name, {}) for module, name in _CORE_CACHES]
    forecast = getattr(getattr(system, "spm_forecast_provider", None), "forecast", None)
    compiled = {_engines_place(): marshal.dumps(caches)}
    # Pickling would finish building every tree of values that the import had begun to look up.
    for node in (system.parameters, *system.parameters.get_descendants()):
        vars(node).get("_at_instant_cache", {}).clear()
    pack = packing.packing_once()
    return packing.dumps((system.parameters, compiled, forecast, _summary(system, pack)), pack)


def _engines_place() -> str:
    """Compiled code records the paths of its files, so it is of use only where it was made."""
    return str(util.find_spec("policyengine_us").origin)  # type: ignore[union-attr]


def _restore(snapshot: bytes) -> tuple[Any, str]:
    from unittest.mock import patch

    from policyengine_core.parameters import ParameterNode

    packing.allow_packed_parameters()
    parameters, compiled, forecast, summary = pickle.loads(snapshot)
    del snapshot
    caches = marshal.loads(compiled[place]) if (place := _engines_place()) in compiled else ()
    for (module, name), content in zip(_CORE_CACHES, caches, strict=False):
        if content:
            getattr(import_module(module), name).update(content)
    add_child = ParameterNode.add_child

    def add_unless_there(node: Any, name: str, child: Any) -> None:
        # The constructor adds some parameters itself, and the snapshot has them already.
        if name not in node.children:
            add_child(node, name, child)

    with ExitStack() as patches:

        def load_parameters(system: Any, _folder: Any) -> None:
            system.parameters = parameters
            patches.enter_context(patch.object(ParameterNode, "add_child", add_unless_there))
            for step in _STEPS:
                with suppress(AttributeError):
                    patches.enter_context(patch.object(sys.modules[SYSTEM], step, _unchanged))

        system_class = import_module(CORE).TaxBenefitSystem
        patches.enter_context(patch.object(system_class, "load_parameters", load_parameters))
        if forecast is not None:
            forecasts: Any = import_module(FORECASTS)
            forecasts.load_forecast = answering(lambda: {(): forecast}, forecasts.load_forecast)
        return import_module(SYSTEM).system, summary


def _unchanged(parameters: Any, *_args: Any, **_kwargs: Any) -> Any:
    return parameters
