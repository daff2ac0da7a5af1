"""Where a figure or a table may be saved, so that no evidence and no earlier file is harmed."""

import os
from collections.abc import Collection
from pathlib import Path

from boundary._errors import BoundaryError


def check_new_file(path: Path, suffixes: Collection[str], evidence: Collection[Path]) -> None:
    check_outside(path, evidence)
    if os.path.lexists(path):
        raise BoundaryError(f"{path} exists, and would be replaced. Give a new name.")
    if path.suffix.lower() not in suffixes:
        raise BoundaryError(f"The name of {path} must end in {' or '.join(suffixes)}.")


def check_outside(path: Path, evidence: Collection[Path]) -> None:
    for folder in evidence:
        if path.resolve().is_relative_to(folder.resolve()):
            raise BoundaryError(
                f"{path} must go outside {folder}, where it would be an extra file."
            )
