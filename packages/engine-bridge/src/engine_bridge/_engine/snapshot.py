"""Imports the engine from a snapshot of its processed parameters, where there is one.

Most of a plain import goes to reading parameter files and extending their series, and to compiling
variable files, with the same result every time. The first start keeps that result. Later ones
hand it to the engine's own constructor and skip the steps that made it. A parameter's history
stays packed until something reads it, which few are.

This reaches into the engine, so it is used only with the versions for which the tests prove the
system identical. Any other version is imported plainly.
"""

import io
import marshal
import pickle
import sys
from contextlib import ExitStack
from functools import cached_property
from importlib import import_module, util
from typing import Any
from unittest.mock import patch

from engine_bridge._cache.identity import digest, engine_identity, installation
from engine_bridge._cache.store import Store

PROVEN = ["2.41.0", "3.49.22"]
_STEPS = (
    "set_irs_uprating_parameter",
    "homogenize_parameter_structures",
    "propagate_parameter_metadata",
    "interpolate_parameters",
    "add_per_capita_parameters_for_parameter_uprating",
    "uprate_parameters",
    "backdate_parameters",
)
_SYSTEM = "policyengine_us.system"
_CORE = "policyengine_core.taxbenefitsystems.tax_benefit_system"


def import_system(store: Store | None) -> Any:
    if store is None or engine_identity() != PROVEN:
        return import_module(_SYSTEM).system
    # Parameters and compiled code record the paths of their files.
    key = digest("snapshot", installation(), sys.version, util.find_spec("policyengine_us").origin)  # type: ignore[union-attr]
    if snapshot := store.get([key]).get(key):
        return _restore(snapshot)
    system = import_module(_SYSTEM).system
    store.put({key: _take(system)})
    return system


def history(parameter: Any) -> list[dict[str, Any]]:
    """The fields of each of a parameter's dated values, leaving a packed parameter packed."""
    if "values_list" in vars(parameter):
        return [vars(value) for value in parameter.values_list]
    fields: list[dict[str, Any]] = pickle.loads(parameter._packed)
    return fields


def _take(system: Any) -> bytes:
    from policyengine_core.parameters import Parameter

    class Packer(pickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            if type(value) is not Parameter:
                return NotImplemented
            state = {**vars(value), "_packed": pickle.dumps(history(value))}
            del state["values_list"]
            return object.__new__, (Parameter,), state

    snapshot = io.BytesIO()
    compiled = marshal.dumps(import_module(_CORE)._variable_file_code)
    Packer(snapshot).dump((system.parameters, compiled))
    return snapshot.getvalue()


def _restore(snapshot: bytes) -> Any:
    from policyengine_core.parameters import Parameter, ParameterAtInstant

    def unpack(parameter: Any) -> list[Any]:
        values = []
        for fields in history(parameter):
            values.append(object.__new__(ParameterAtInstant))
            values[-1].__dict__ = fields
        return values

    Parameter.values_list = cached_property(unpack)
    Parameter.values_list.__set_name__(Parameter, "values_list")
    parameters, compiled = pickle.loads(snapshot)
    core = import_module(_CORE)
    # Core checks each file's hash before it uses the code.
    core._variable_file_code.update(marshal.loads(compiled))

    with ExitStack() as patches:

        def load_parameters(system: Any, _folder: Any) -> None:
            system.parameters = parameters
            for step in _STEPS:
                patches.enter_context(patch.object(sys.modules[_SYSTEM], step, _unchanged))

        patches.enter_context(
            patch.object(core.TaxBenefitSystem, "load_parameters", load_parameters)
        )
        return import_module(_SYSTEM).system


def _unchanged(parameters: Any, *_args: Any, **_kwargs: Any) -> Any:
    return parameters
