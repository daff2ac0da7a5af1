"""A directory holds one model, arm, board and engine, and one process writes it at a time."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from pilot._errors import UsageError
from pilot._run.plan import Plan

_ADVICE = "Give another --out-dir."


@contextmanager
def claim_directory(plan: Plan) -> Iterator[None]:
    path = plan.directory.path
    require_same_run(plan)
    path.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path / ".lock", blocking=False).acquire()
    except Timeout:
        raise UsageError(f"Another `pilot run` is writing {path}. Wait for it to end.") from None
    with lock:
        # Another start may have come and gone since the first look.
        require_same_run(plan)
        yield


def require_same_run(plan: Plan) -> None:
    directory, path = plan.directory, plan.directory.path
    if path.exists() and not path.is_dir():
        raise UsageError(f"{path} is a file. {_ADVICE}")
    manifest = directory.manifest()
    if manifest is not None:
        held = manifest.label + " (simulated)" * manifest.simulated
        if held != plan.title:
            raise UsageError(f"{path} holds a run of {held}, not {plan.title}. {_ADVICE}")
        if manifest.board.identity != plan.board.identity:
            raise UsageError(
                f"{path} holds a run on another board, which was in {manifest.board.path} "
                f"(identity {manifest.board.identity[:12]}, not {plan.board.identity[:12]}). "
                f"{_ADVICE}"
            )
    if directory.record_paths() and not (manifest and directory.has_journal):
        records, _ = directory.read_records()
        whose = f" of {records[0].label}" if records else ""
        raise UsageError(
            f"{path} holds records{whose} without this pilot's journal and manifest, so a run "
            f"there would overwrite them and forget their cost. {_ADVICE}"
        )


def require_same_engine(plan: Plan, fingerprint: str | None) -> None:
    manifest = plan.directory.manifest()
    if manifest and manifest.engine_fingerprint != fingerprint:
        versions = " and ".join(
            f"{name}=={manifest.versions.get(name)}"
            for name in ("policyengine-us", "policyengine-core")
        )
        reform = f"the reform {manifest.reform} as it then was" if manifest.reform else "no reform"
        raise UsageError(
            f"{plan.directory.path} was begun on another calculator: {versions}, with {reform}. "
            "Go back to that, or give another --out-dir."
        )
