"""A directory holds one model, arm, board and engine, and one process writes it at a time."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import attrs
from filelock import FileLock, Timeout

from contracts import Cell, JournalContents
from pilot._errors import UsageError
from pilot._run.plan import Plan
from pilot._run.records import StoredFiles
from pilot._run.study.directory import STUDY_FILE

_ADVICE = "Give another --out-dir."


@contextmanager
def claim_directory(path: Path, command: str) -> Iterator[None]:
    path.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path / ".lock", blocking=False).acquire()
    except Timeout:
        raise UsageError(f"Another `{command}` is writing {path}. Wait for it to end.") from None
    with lock:
        yield


def require_same_run(plan: Plan) -> None:
    """What the manifest alone can refuse, before the engine is asked anything."""
    directory, path = plan.directory, plan.directory.path
    if path.exists() and not path.is_dir():
        raise UsageError(f"{path} is a file. {_ADVICE}")
    if (path / STUDY_FILE).exists():
        raise UsageError(f"{path} holds a study. {_ADVICE}")
    if manifest := directory.manifest():
        _require_same(plan, attrs.asdict(manifest) | {"board_identity": manifest.board.identity})
    if directory.record_paths() and not directory.has_journal:
        raise UsageError(
            f"{path} holds records without this pilot's journal, so a run there would overwrite "
            f"them and forget their cost. {_ADVICE}"
        )


def require_can_go_on(plan: Plan, cell: Cell) -> JournalContents:
    """Refuse whatever would mix two runs or buy a reply again. It writes nothing."""
    require_same_run(plan)
    stored = StoredFiles(plan.directory)
    manifest = stored.manifests[-1] if stored.manifests else None
    if manifest:
        is_paid = any(record.get("turns") for record in stored.records.values())
        _require_same_conditions(plan, cell, attrs.asdict(manifest), is_paid=is_paid)
    journal = cell.check()
    # A power cut can leave no manifest, and a journal of the first release has no fields.
    held = journal.record_fields or next(filter(None, stored.records.values()), {})
    _require_same(plan, held)
    is_paid = bool(journal.spent_usd) or any(each.stands for each in journal.transcripts)
    _require_same_conditions(plan, cell, held, is_paid=is_paid)
    stored.require_in(journal)
    return journal


def _require_same(plan: Plan, held: Mapping[str, Any]) -> None:
    path = plan.directory.path
    asked = {"model": plan.card.name, "arm": plan.arm.name, "simulated": plan.simulated}
    if any(held.get(name, value) != value for name, value in asked.items()):
        label = held.get("label") or f"{held.get('model')} in arm {held.get('arm')}"
        title = label + " (simulated)" * bool(held.get("simulated"))
        raise UsageError(f"{path} holds a run of {title}, not {plan.title}. {_ADVICE}")
    if (identity := held.get("board_identity", plan.board.identity)) != plan.board.identity:
        where = f", which was in {held['board']['path']}" if "board" in held else ""
        raise UsageError(
            f"{path} holds a run on another board{where} "
            f"(identity {identity[:12]}, not {plan.board.identity[:12]}). {_ADVICE}"
        )


def _require_same_conditions(
    plan: Plan, cell: Cell, held: Mapping[str, Any], *, is_paid: bool
) -> None:
    path, now = plan.directory.path, plan.arm.definition()
    changed = [key for key, was in held.get("arm_definition", {}).items() if now.get(key) != was]
    if changed and is_paid:
        raise UsageError(
            f"{path} holds replies from arm {plan.arm.name} with other {', '.join(changed)}. "
            "Go back to that definition, or give the changed arm another name and place."
        )
    fingerprint = cell.record_fields["engine_fingerprint"]
    if not changed and held.get("engine_fingerprint", fingerprint) != fingerprint:
        raise UsageError(
            f"{path} was begun on another calculator{_calculator(held)}. "
            "Go back to that, or give another --out-dir."
        )


def _calculator(held: Mapping[str, Any]) -> str:
    if "versions" not in held:
        return ""
    names = ("policyengine-us", "policyengine-core")
    versions = " and ".join(f"{name}=={held['versions'].get(name)}" for name in names)
    reform = f"the reform {held['reform']} as it then was" if held["reform"] else "no reform"
    return f": {versions}, with {reform}"
