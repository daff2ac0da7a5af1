"""Checks a publication: its checksums, and then every file that follows from its sources."""

import csv
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import attrs
import cattrs

from contracts import ContractsError, cost_problems
from diagnose import RecordError
from engine_bridge import BridgeError, import_board
from pilot import _legacy
from pilot._errors import UsageError
from pilot._publication.checksums import (
    CHECKSUMS,
    checksum_problems,
    digest_of,
    files_in,
    litter_in,
)
from pilot._publication.contents import read_values
from pilot._publication.departures import Departure, Provenance, departures
from pilot._publication.deriving import Derived, derive
from pilot._publication.layout import (
    ABOUT,
    BOARD,
    FORMAT,
    README,
    About,
    diagnoses_in,
    runs_in,
    this_writer,
)
from pilot._publication.replaying import Replay, replay
from pilot._run.directory import STUDY_FILE, RunDirectory

_KINDS = ("problem", "corrected", "unchecked")
_DAMAGE = (UsageError, ContractsError, RecordError, BridgeError, ValueError, LookupError, TypeError)


@attrs.frozen(kw_only=True)
class Verification:
    """What checking a published folder found.

    Attributes
    ----------
    problems
        What contradicts the checksums, the cited digest or the journals.
    corrected
        Figures of an earlier release that this one rightly gives otherwise.
    unchecked
        The files that another release wrote and this one cannot rebuild. Only a cited digest
        vouches for them.
    litter
        The files that an operating system left there, which were not read.
    conclusion
        The folder's result, as this release works it out from the journals.
    """

    digest: str | None
    is_as_cited: bool = False
    problems: tuple[str, ...] = ()
    corrected: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()
    litter: tuple[str, ...] = ()
    conclusion: str | None = None
    simulated: bool | None = None
    runs: int = 0
    records: int = 0
    replay: Replay = attrs.Factory(Replay)

    @property
    def verified(self) -> bool:
        is_vouched_for = self.is_as_cited or not self.unchecked
        return is_vouched_for and not self.problems and not self.replay.left_out


def verify(
    folder: Path, expect: str | None, *, again: bool = False, reform: str | None = None
) -> Verification:
    """Check the folder, which is only read. With `again`, run its work on the engine as well."""
    _require_publication(folder)
    cited = None if expect is None else _digest_in(expect)
    digest, problems = digest_of(folder), list(checksum_problems(folder))
    if digest and cited and digest != cited:
        problems.append(f"{CHECKSUMS} has the digest {digest}, and {cited} was expected.")
    found = Verification(digest=digest, is_as_cited=bool(cited), litter=tuple(litter_in(folder)))
    about = None if problems else _read_about(folder)
    if about is None:
        return attrs.evolve(found, problems=tuple(problems or [f"{ABOUT} is unreadable."]))
    with tempfile.TemporaryDirectory(prefix="pilot-verify-") as scratch:
        rebuilt = Path(scratch).resolve()
        try:
            derived, departed = _rebuild(folder, rebuilt, about)
        except (*_DAMAGE, csv.Error, OSError, RecursionError) as error:
            problem = str(error).replace(f"{rebuilt}{os.sep}", "")
            return attrs.evolve(found, problems=(f"It cannot be rebuilt. {problem}",))
        of = {kind: [each.text for each in departed if each.kind == kind] for kind in _KINDS}
        problems = [*derived.problems, *of["problem"]]
        replayed = replay(rebuilt, reform) if again and not problems else Replay()
    return attrs.evolve(
        found,
        problems=(*problems, *replayed.problems),
        corrected=tuple(of["corrected"]),
        unchecked=tuple(of["unchecked"]),
        conclusion=derived.outcome.finding,
        simulated=derived.simulated,
        runs=len(derived.conducts),
        records=derived.records,
        replay=replayed,
    )


def _require_publication(folder: Path) -> None:
    if (folder / "protocol" / "protocol.json").exists():
        raise UsageError(f"{folder} holds a boundary experiment. Use `pilot boundary verify`.")
    if not ((folder / ABOUT).exists() or (folder / CHECKSUMS).exists()):
        raise UsageError(f"{folder} holds no {ABOUT}. `pilot publish` writes a folder to verify.")


def _digest_in(text: str) -> str:
    digest = text.strip().lower().removeprefix("sha256:")
    if not re.fullmatch("[0-9a-f]{64}", digest):
        raise UsageError("--expect takes the whole digest: 64 hexadecimal digits.")
    return digest


def _read_about(folder: Path) -> About | None:
    try:
        about = cattrs.structure(read_values(folder / ABOUT), About)
    except (OSError, ValueError, TypeError, RecursionError, cattrs.BaseValidationError):
        return None
    if about.format > FORMAT:
        raise UsageError(
            f"{folder} has format {about.format}, and this release reads up to {FORMAT}. "
            "Upgrade policybench-pilot."
        )
    return about


def _rebuild(folder: Path, rebuilt: Path, about: About) -> tuple[Derived, list[Departure]]:
    _copy_sources(folder, rebuilt)
    derived = derive(rebuilt, about)
    origin = Provenance(
        is_ours=about.writer == this_writer(),
        format=about.format,
        reopened={
            each.path.as_posix(): each.reopened for each in derived.conducts if each.reopened
        },
        void=[place.as_posix() for place in derived.void],
    )
    costs = (each for run in runs_in(rebuilt) for each in _costs(run, rebuilt))
    found = [*costs, *departures(files_in(folder), files_in(rebuilt), origin)]
    if about.format == 1 and (folder / README).is_file():
        text = (folder / README).read_text("utf-8", "replace")
        if stated := _legacy.corrected_conclusion(text, derived.outcome.finding):
            said = f'{README} says "{stated}" This release finds otherwise: see its conclusion.'
            found.insert(0, Departure("corrected", said))
    return derived, found


def _copy_sources(folder: Path, target: Path) -> None:
    """The records too, since the first release's journal holds only a hash of each prompt."""
    # Importing says which files are the board's. Packing them again could give other bytes.
    import_board(folder / BOARD, target / BOARD)
    sources = [folder / STUDY_FILE, *(folder / BOARD / p.name for p in (target / BOARD).iterdir())]
    for run in runs_in(folder):
        sources += [run.journal, *run.stored_manifests(), *run.record_paths(), *diagnoses_in(run)]
    for path in filter(Path.is_file, sources):
        copy = target / path.relative_to(folder)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)


def _costs(run: RunDirectory, folder: Path) -> Iterator[Departure]:
    manifests, name = run.manifests(), run.journal.relative_to(folder).as_posix()
    if problems := cost_problems(run.journal, [each.card for each in manifests]):
        # Another edition of the price list may have corrected a price.
        editions = {m.versions.get("genai-prices") for m in manifests if not m.card.get("prices")}
        if editions <= {version("genai-prices")}:
            yield Departure("problem", f"{name}: {problems[0]}")
        else:
            yield Departure("unchecked", f"the costs in {name}")
