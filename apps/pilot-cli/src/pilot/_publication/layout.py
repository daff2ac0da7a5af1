"""What lies where in a publication, and which of its files are sources.

The journals, manifests, board and diagnoses are copied. Every other file is worked out from those,
by the same code when publishing and when verifying.
"""

import hashlib
from pathlib import Path

import attrs

import contracts
import diagnose
import pilot
from pilot._errors import UsageError
from pilot._run.directory import RunDirectory
from pilot._run.manifest import FORMAT
from pilot._run.study.directory import STUDY_FILE, find_study

ABOUT = "publication.json"
BOARD = "board"
BASELINE = "baseline"
DIAGNOSIS = "diagnosis.json"
README = "README.md"


@attrs.frozen(kw_only=True)
class About:
    """The content of publication.json.

    `writer` is a hash of the code that wrote the pages, and `engine_version` is that of the
    policyengine-us that diagnosed. `concealed` counts the keys and local paths taken out.
    """

    format: int = FORMAT
    writer: str
    engine_version: str
    concealed: int


def this_writer() -> str:
    """A version number would not do: it stays the same from one commit to the next."""
    digest = hashlib.sha256()
    for package in (contracts, diagnose, pilot):
        for path in sorted(Path(str(package.__file__)).parent.rglob("*.*")):
            if path.suffix in (".py", ".html", ".css", ".js", ".svg"):
                digest.update(path.read_text(encoding="utf-8").encode())
    return digest.hexdigest()


def runs_in(folder: Path) -> list[RunDirectory]:
    """A study's cells that have begun, or else the one run and any baseline beside it."""
    study = find_study(folder)
    if study is None:
        baseline = RunDirectory(folder / BASELINE)
        return [RunDirectory(folder), *([baseline] if baseline.has_journal else [])]
    runs = [RunDirectory(folder / cell.path) for cell in study.cells]
    for run in runs:
        if not run.path.resolve().is_relative_to(folder.resolve()):
            raise UsageError(f"{folder / STUDY_FILE} names a cell outside its folder: {run.path}")
    return [run for run in runs if run.has_journal]


def diagnoses_in(run: RunDirectory) -> list[Path]:
    """The run's own, and those made on upgraded boards."""
    return sorted([*run.path.glob(DIAGNOSIS), *run.path.glob(f"rescored/*/{DIAGNOSIS}")])
