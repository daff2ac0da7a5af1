"""Checks a publication: its checksums, and then every file that follows from its sources."""

import csv
import os
import re
import shutil
import tempfile
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path

import attrs

from contracts import ContractsError, SealedFolder, cost_problems
from diagnose import RecordError
from diagnose.report import Departures
from engine_bridge import Board, BridgeError, import_board
from pilot import _legacy
from pilot._errors import UsageError
from pilot._folders.directory import STUDY_FILE, RunDirectory, find_study
from pilot._publication.deriving import Derived, derive
from pilot._publication.layout import ABOUT, BASELINE, BOARD, README, About, diagnoses_in
from pilot._publication.replaying import Replay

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
    replayed, not_replayed
        How many things of each kind the engine ran again, and each part that needs another engine.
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
    replayed: Mapping[str, int] = attrs.Factory(dict)
    not_replayed: tuple[str, ...] = ()

    @property
    def verified(self) -> bool:
        is_vouched_for = self.is_as_cited or not self.unchecked
        return is_vouched_for and not self.problems and not self.not_replayed


def verify(
    folder: str | os.PathLike[str],
    *,
    expect: str | None = None,
    replay: bool = False,
    reform: str | None = None,
) -> Verification:
    """Check a published folder against its journals, and against the digest that was cited.

    The folder is only read. With `replay`, the engine also runs its references, calculations and
    diagnoses again.
    """
    path = Path(folder)
    sealed = SealedFolder(path)
    if (path / "protocol" / "protocol.json").exists():
        raise UsageError(f"{path} holds a boundary experiment. Use `pilot boundary verify`.")
    if not ((path / ABOUT).exists() or sealed.digest):
        raise UsageError(f"{path} holds no {ABOUT}. `pilot publish` writes a folder to verify.")
    cited = None if expect is None else _digest_in(expect)
    digest, problems = sealed.digest, list(sealed.problems())
    if digest and cited and digest != cited:
        problems.append(f"SHA256SUMS has the digest {digest}, and {cited} was expected.")
    found = Verification(digest=digest, is_as_cited=bool(cited), litter=tuple(sealed.litter()))
    about = None if problems else About.read(path)
    if about is None:
        return attrs.evolve(found, problems=tuple(problems or [f"{ABOUT} is unreadable."]))
    with tempfile.TemporaryDirectory(prefix="pilot-verify-") as scratch:
        rebuilt = Path(scratch).resolve()
        try:
            board = _copy_sources(sealed, rebuilt)
            derived = derive(rebuilt, board, about)
            departures = _departures(sealed, rebuilt, about, derived)
        except (*_DAMAGE, csv.Error, OSError, RecursionError) as error:
            problem = str(error).replace(f"{rebuilt}{os.sep}", "")
            return attrs.evolve(found, problems=(f"It cannot be rebuilt. {problem}",))
        again = Replay(rebuilt, board)
        if replay and not departures.problems:
            again.run([RunDirectory(rebuilt / each.path) for each in derived.conducts], reform)
    return attrs.evolve(
        found,
        problems=(*departures.problems, *again.problems),
        corrected=tuple(departures.corrected),
        unchecked=tuple(departures.unchecked),
        conclusion=derived.conclusion,
        simulated=derived.simulated,
        runs=len(derived.conducts),
        records=derived.records,
        replayed=again.done,
        not_replayed=tuple(dict.fromkeys(again.left_out)),
    )


def _digest_in(text: str) -> str:
    digest = text.strip().lower().removeprefix("sha256:")
    if not re.fullmatch("[0-9a-f]{64}", digest):
        raise UsageError("--expect takes the whole digest: 64 hexadecimal digits.")
    return digest


def _departures(folder: SealedFolder, rebuilt: Path, about: About, derived: Derived) -> Departures:
    reopened = {each.path: each.reopened for each in derived.conducts if each.reopened}
    found = Departures(
        folder.files(),
        SealedFolder(rebuilt).files(),
        rebuilt,
        is_ours=about.is_ours,
        reopened=reopened if about.format == 1 else None,
    )
    found.problems[:0] = derived.problems
    found.unchecked = [name for name in found.unchecked if name != ABOUT]
    if about.format == 1:
        found.corrected[:0] = _legacy.corrected_conclusion(folder.path / README, derived.conclusion)
    for each in derived.conducts:
        run = RunDirectory(rebuilt / each.path)
        manifests, name = run.manifests(), (each.path / run.journal.name).as_posix()
        if problems := cost_problems(run.journal, [manifest.card for manifest in manifests]):
            # Another edition of the price list may have corrected a price.
            editions = {
                m.versions.get("genai-prices") for m in manifests if not m.card.get("prices")
            }
            if editions <= {version("genai-prices")}:
                found.problems.append(f"{name}: {problems[0]}")
            else:
                found.unchecked.append(f"the costs in {name}")
    return found


def _copy_sources(folder: SealedFolder, target: Path) -> Board:
    """Copy the records too, since the first release's journal holds only a hash of each prompt."""
    # Importing says which files are the board's. Packing them again could give other bytes.
    board, study = import_board(folder.path / BOARD, target / BOARD), find_study(folder.path)
    sources = {folder.path / BOARD / path.name for path in board.path.iterdir()}
    sources.add(folder.path / STUDY_FILE)
    for place in [cell.path for cell in study.cells] if study else [".", BASELINE]:
        if (run := RunDirectory(folder.path / place)).has_journal:
            sources.update([run.journal, *run.stored_manifests(), *run.record_paths()])
            sources.update(diagnoses_in(run))
    # Only what the folder's listing holds, since study.json could name a place outside it.
    for path in sources.intersection(folder.files().values()):
        copy = target / path.relative_to(folder.path)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    return board
