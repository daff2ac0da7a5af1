"""Check a publication: its checksums, and then every file that follows from its sources."""

import csv
import io
import json
import math
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import attrs

from contracts import ContractsError
from diagnose import RecordError, read_run
from engine_bridge import BridgeError
from pilot._errors import UsageError
from pilot._publication.checksums import CHECKSUMS, checksum_problems, digest_of, names_in
from pilot._publication.deriving import Derived, derive
from pilot._publication.layout import ABOUT, BOARD, About, diagnoses_in, runs_in, this_writer
from pilot._run.manifest import read_stored
from pilot._run.study.directory import STUDY_FILE

_WORDED = ("caveats", "error")


@attrs.frozen(kw_only=True)
class Verification:
    """`derived` is None if the check stopped before anything could be rebuilt."""

    digest: str | None
    problems: tuple[str, ...]
    derived: Derived | None = None
    notes: tuple[str, ...] = ()


def verify(folder: Path, expected: str | None) -> Verification:
    """The folder is only read."""
    _require_publication(folder)
    digest, problems = digest_of(folder), list(checksum_problems(folder))
    if digest and expected is not None and digest != expected:
        problems.append(f"{CHECKSUMS} has the digest {digest}, and {expected} was expected.")
    about = None if problems else read_stored(folder / ABOUT, About)
    if about is None:
        return Verification(digest=digest, problems=tuple(problems or [f"{ABOUT} is unreadable."]))
    with tempfile.TemporaryDirectory(prefix="pilot-verify-") as scratch:
        rebuilt = Path(scratch).resolve()
        try:
            _copy_sources(folder, rebuilt)
            derived = derive(rebuilt, about)
            for run in runs_in(rebuilt):
                if run.record_paths() and read_run(run.path).edited:
                    problems.append(f"{run.journal} contradicts its own replies.")
        except (UsageError, ContractsError, RecordError, BridgeError) as error:
            problem = str(error).replace(f"{rebuilt}{os.sep}", "")
            return Verification(digest=digest, problems=(f"It cannot be rebuilt. {problem}",))
        same_writer = about.writer == this_writer()
        problems = [message.replace(f"{rebuilt}{os.sep}", "") for message in problems]
        problems += derived.problems
        named = "\n".join(problems)
        problems += [
            m for name, m in _departures(folder, rebuilt, same_writer) if name not in named
        ]
    notes = [
        "Another release of the pilot wrote this folder. Its records, scores and tables were "
        "rebuilt; its pages and README, which this release words differently, were held only to "
        "their checksums."
    ]
    return Verification(
        digest=digest,
        problems=tuple(problems),
        derived=derived,
        notes=() if same_writer else tuple(notes),
    )


def _require_publication(folder: Path) -> None:
    if (folder / "protocol" / "protocol.json").exists():
        raise UsageError(f"{folder} holds a boundary experiment. Use `pilot boundary verify`.")
    if not ((folder / ABOUT).exists() or (folder / CHECKSUMS).exists()):
        raise UsageError(f"{folder} holds no {ABOUT}. `pilot publish` writes a folder to verify.")


def _copy_sources(folder: Path, target: Path) -> None:
    """The records too, since the first release's journal holds only a hash of each prompt."""
    sources = [folder / ABOUT, folder / STUDY_FILE, folder / ".gitattributes"]
    sources += (folder / BOARD).glob("*")
    for run in runs_in(folder):
        sources += [run.journal, *run.path.glob("manifest-*.json")]
        sources += [*run.record_paths(), *diagnoses_in(run)]
    for path in filter(Path.is_file, sources):
        copy = target / path.relative_to(folder)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)


def _departures(folder: Path, rebuilt: Path, same_writer: bool) -> Iterator[tuple[str, str]]:
    stored, made = set(names_in(folder)), set(names_in(rebuilt))
    for name in sorted(stored | made):
        if name not in made:
            yield name, f"{name} does not follow from the journal."
        elif name not in stored:
            if same_writer or Path(name).parent.name == "households":
                yield name, f"{name} is missing."
        elif not _agree(folder / name, rebuilt / name, same_writer):
            yield name, f"{name} is not what the journal gives."


def _agree(stored: Path, rebuilt: Path, same_writer: bool) -> bool:
    """Last digits may differ between machines, and a later release may add figures."""
    if stored.read_bytes() == rebuilt.read_bytes():
        return True
    if stored.suffix not in (".json", ".jsonl", ".csv"):
        return not same_writer
    try:
        old, new = _content(stored), _content(rebuilt)
    except (ValueError, csv.Error, RecursionError):
        return False
    if same_writer:
        return _within(old, new, ()) and _within(new, old, ())
    return _within(old, new, _WORDED)


def _content(path: Path) -> object:
    text = path.read_bytes().decode()
    if path.suffix == ".csv":
        # A cell can hold a whole household.
        csv.field_size_limit(max(csv.field_size_limit(), len(text)))
        return list(csv.DictReader(io.StringIO(text, newline="")))
    return json.loads(text) if path.suffix == ".json" else list(map(json.loads, text.splitlines()))


def _within(part: object, whole: object, ignored: tuple[str, ...]) -> bool:
    if isinstance(part, dict) and isinstance(whole, dict):
        keys = part.keys() - ignored
        return all(key in whole and _within(part[key], whole[key], ignored) for key in keys)
    if isinstance(part, list) and isinstance(whole, list):
        pairs = zip(part, whole, strict=False)
        return len(part) == len(whole) and all(_within(*pair, ignored) for pair in pairs)
    try:
        return part == whole or math.isclose(float(str(part)), float(str(whole)), abs_tol=1e-12)
    except ValueError:
        return False
