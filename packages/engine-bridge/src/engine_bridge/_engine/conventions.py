"""Applies a board's conventions to the loaded engine. Runs only in the engine's process."""

import pickle
from collections.abc import Mapping
from copy import copy
from typing import Any

from engine_bridge._cache.identity import digest
from engine_bridge._cache.store import Store
from engine_bridge._engine.packing import Packed, pack
from engine_bridge._engine.snapshot import snapshot_key
from engine_bridge._errors import EngineError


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
