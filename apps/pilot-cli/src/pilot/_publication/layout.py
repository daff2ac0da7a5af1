"""What lies where in a publication, and which of its files are sources.

The journals, manifests, board, diagnoses and readings are copied. Every other file is worked out
from those, by the same code when publishing and when verifying.
"""

import hashlib
from pathlib import Path

import attrs

import contracts
import diagnose
import engine_bridge
import pilot
from pilot._run.directory import RunDirectory
from pilot._run.opening import open_folder

FORMAT = 2
ABOUT = "publication.json"
BOARD = "board"
BASELINE = "baseline"
DIAGNOSIS = "diagnosis.json"
READINGS = "readings.jsonl"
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


def this_writer() -> str:
    """A hash of the code. A version number stays the same from one commit to the next."""
    digest = hashlib.sha256()
    for package in (contracts, diagnose, engine_bridge, pilot):
        for path in sorted(Path(str(package.__file__)).parent.rglob("*.*"), key=Path.as_posix):
            if path.suffix in (".py", ".html", ".css", ".js", ".toml"):
                digest.update(path.read_text(encoding="utf-8").encode())
    return digest.hexdigest()


def runs_in(folder: Path) -> list[RunDirectory]:
    """The cells that have begun, and any baseline beside a single run."""
    runs = [
        *(cell.directory for cell in open_folder(folder).cells),
        RunDirectory(folder / BASELINE),
    ]
    return [run for run in runs if run.has_journal]


def diagnoses_in(run: RunDirectory) -> list[Path]:
    """The run's own, and those made on upgraded boards."""
    return sorted([*run.path.glob(DIAGNOSIS), *run.path.glob(f"rescored/*/{DIAGNOSIS}")])
