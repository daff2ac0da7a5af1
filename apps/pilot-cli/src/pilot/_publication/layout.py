"""What lies where in a publication, and which of its files are sources.

The journals, manifests, board, diagnoses and readings are copied. Every other file is worked out
from those, by the same code when publishing and when verifying.
"""

import hashlib
from pathlib import Path
from typing import Self

import attrs
import cattrs

import contracts
import diagnose
import engine_bridge
import pilot
from diagnose.report import read_values
from pilot._errors import UsageError
from pilot._folders.directory import RunDirectory
from pilot._folders.folder import Folder, StoredCell, open_folder

FORMAT = 2
ABOUT = "publication.json"
BOARD = "board"
BASELINE = "baseline"
DIAGNOSIS = "diagnosis.json"
README = "README.md"


@attrs.frozen(kw_only=True)
class About:
    """The content of publication.json.

    `writer` is a hash of the code that wrote the pages, and `engine_version` is that of the
    policyengine-us that diagnosed. Anyone can edit these, so neither ever makes a check pass.
    """

    format: int = FORMAT
    writer: str
    engine_version: str

    @property
    def is_ours(self) -> bool:
        return self.writer == this_writer()

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        """None if the file is damaged."""
        try:
            about = cattrs.structure(read_values(folder / ABOUT), cls)
        except (OSError, ValueError, TypeError, RecursionError, cattrs.BaseValidationError):
            return None
        if about.format > FORMAT:
            raise UsageError(
                f"{folder} has format {about.format}, and this release reads up to {FORMAT}. "
                "Upgrade policybench-pilot."
            )
        return about


def this_writer() -> str:
    """A hash of the code. A version number stays the same from one commit to the next."""
    digest = hashlib.sha256()
    for package in (contracts, diagnose, engine_bridge, pilot):
        for path in sorted(Path(str(package.__file__)).parent.rglob("*.*"), key=Path.as_posix):
            if path.suffix in (".py", ".html", ".css", ".js", ".toml", ".jinja"):
                digest.update(path.read_text(encoding="utf-8").encode())
    return digest.hexdigest()


def published_cells(folder: Folder, baseline: Path | None) -> dict[str, StoredCell]:
    """A study's cells that have begun, or a single run and its baseline, by their places."""
    cells = {cell.path: cell for cell in folder.cells}
    if folder.study:
        return {place: cell for place, cell in cells.items() if cell.directory.has_journal}
    if baseline:
        cells[BASELINE] = open_folder(baseline).cells[0]
    for cell in cells.values():
        if not cell.directory.has_journal:
            raise UsageError(
                f"{cell.directory.path} has no journal.jsonl, so there is nothing to check its "
                "answers against. Only what `pilot run` or a study wrote can be published."
            )
    return cells


def diagnoses_in(run: RunDirectory) -> list[Path]:
    """The run's own, and those made on upgraded boards."""
    return sorted([*run.path.glob(DIAGNOSIS), *run.path.glob(f"rescored/*/{DIAGNOSIS}")])
