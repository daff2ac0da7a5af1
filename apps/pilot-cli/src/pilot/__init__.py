"""Run PolicyBench's tool pilot and boundary experiments.

The names below load on first use, so that the `pilot` command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from pilot._errors import UsageError

if TYPE_CHECKING:
    from pilot._publication.verifying import Verification, verify
    from pilot._results.reader import ModelReader
    from pilot._run.arms import Arm
    from pilot._run.dry_run import DryRun
    from pilot._study import Results, Study

__all__ = [
    "Arm",
    "DryRun",
    "ModelReader",
    "Results",
    "Study",
    "UsageError",
    "Verification",
    "verify",
]

_MODULES = {
    "Arm": "_run.arms",
    "DryRun": "_run.dry_run",
    "ModelReader": "_results.reader",
    "Results": "_study",
    "Study": "_study",
    "Verification": "_publication.verifying",
    "verify": "_publication.verifying",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
