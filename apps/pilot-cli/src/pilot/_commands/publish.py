"""`pilot publish` and `pilot verify`."""

from collections.abc import Iterator
from pathlib import Path

from contracts import SealedFolder
from diagnose.report.wording import listed, plural, title_of
from pilot._errors import BAD_INPUT, FAULT_FOUND, FINE
from pilot._options import AsJson, BoardOption, ReformOption
from pilot._publication import publishing, verifying
from pilot._publication.readme import CANNOT_PROVE
from pilot._publication.verifying import Verification
from pilot._screens.terminal import present, warn

_IN_JSON = (
    *("verified", "digest", "simulated", "conclusion", "problems", "corrected", "unchecked"),
    *("replayed", "not_replayed"),
)


def publish(
    directory: Path,
    /,
    *,
    output: Path,
    board: BoardOption = None,
    reform: ReformOption = None,
    as_json: AsJson = False,
) -> None:
    """Write a run or a study as one folder that anyone can check, and print the digest to cite.

    Parameters
    ----------
    directory
        The `--out-dir` of `pilot run` or `pilot study run`. It is only read.
    output
        A new or empty folder.
    """
    written, edited = publishing.publish(directory, output, board=board, reform=reform)
    for message in edited:
        warn(f"warning: {message}")
    digest = SealedFolder(output).digest
    held = f"{plural(len(written.conducts), 'run')}, {plural(written.records, 'record')}"
    lines = (
        f"Wrote {output}: {title_of(held, simulated=written.simulated)}.",
        f"Digest to cite: {digest}",
        "Anyone can check it with: pilot verify FOLDER --expect DIGEST",
    )
    present(as_json, {"path": str(output), "digest": digest, "simulated": written.simulated}, lines)


def verify(
    folder: Path,
    /,
    *,
    expect: str | None = None,
    replay: bool = False,
    reform: ReformOption = None,
    as_json: AsJson = False,
) -> int:
    """Check a published folder: its files, its records against its journal, and its scores.

    Parameters
    ----------
    folder
        The `--output` of `pilot publish`. It is only read.
    expect
        The digest that was cited for it.
    replay
        Also run every reference, calculation and diagnosis again. Only this loads the engine.
    """
    found = verifying.verify(folder, expect=expect, replay=replay, reform=reform)
    content = {name: getattr(found, name) for name in _IN_JSON}
    present(as_json, content | {"notes": [*_notes(found)]}, _screen(found))
    if found.problems:
        return FAULT_FOUND
    return FINE if found.verified else BAD_INPUT


def _screen(found: Verification) -> Iterator[str]:
    if found.problems:
        yield from found.problems
        yield f"Not verified: {plural(len(found.problems), 'problem')}."
    else:
        verdict = "Verified" if found.verified and not found.unchecked else "Checked in part"
        yield (
            f"{title_of(verdict, simulated=bool(found.simulated))}: "
            f"{plural(found.records, 'record')} and the scores of {plural(found.runs, 'run')} "
            "follow from the journal."
        )
    if found.conclusion:
        yield f"Rebuilt from the journal: {found.conclusion}"
    yield from (f"Corrected: {each}" for each in found.corrected)
    if done := found.replayed:
        yield f"Run again: {', '.join(plural(count, kind) for kind, count in done.items())}."
    yield from (f"Not replayed: {each}" for each in found.not_replayed)
    if not found.problems:
        yield f"Digest: {found.digest}{', as expected' if found.is_as_cited else ''}"
        yield from _notes(found)


def _notes(found: Verification) -> Iterator[str]:
    if found.unchecked:
        ending = "Give the cited digest with --expect to show that they are the author's."
        if found.is_as_cited:
            ending = "They are the files that were cited, and nothing more is known of them."
        yield (
            f"Another release wrote this folder, and this one cannot rebuild "
            f"{listed(found.unchecked)}. Trust the conclusion above over theirs. {ending}"
        )
    if found.litter:
        yield f"Left by an operating system, and not read: {listed(found.litter)}."
    if not found.replayed:
        yield "The references and the explanations of misses are run again only by --replay."
    yield CANNOT_PROVE
