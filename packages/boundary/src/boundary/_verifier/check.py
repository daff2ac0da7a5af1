"""The whole check, in order."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path

from boundary._verifier._legacy import old_summary
from boundary._verifier.folder import (
    CHAIN,
    CLOSING_FILES,
    MANIFEST,
    PROTOCOL,
    FileFault,
    Folder,
    Json,
    canonical,
    sha256,
    typed,
)
from boundary._verifier.inventories import check_derived, check_inventories, check_nothing_extra
from boundary._verifier.protocol import (
    file_of,
    is_reference_run,
    parts_to_compare,
    read_protocol,
    rebuild_schedule,
)
from boundary._verifier.receipts import check_chain, check_receipts
from boundary._verifier.requests import check_requests
from boundary._verifier.results import summarise_run


def check_privacy(folder: Folder, protocol: Json) -> None:
    for name, what in folder.private.items():
        # A provider's own bytes, and what an earlier release let through, are only pointed out.
        let_through = what == "a password" and protocol["format"] < 3
        note = folder.warn if let_through or name.startswith("responses/") else folder.fault
        note(name, f"holds what looks like {what}")


def warn_of_other_models(folder: Folder, summary: Json) -> None:
    counted = summary["served_instead"] or summary["model"]
    if summary["served_instead"]:
        folder.warn("responses", f"{summary['model']} was asked for, and {counted} answered")
    if others := sum(arm.get("other_model", 0) for arm in summary["matrix"].values()):
        names = ", ".join(summary["served_models"][:5])
        folder.warn(
            "responses", f"the model changed ({names}); {others} not from {counted} are not counted"
        )


def warn_of_providers(folder: Folder, receipts: list[Json]) -> None:
    """A router may pass one model's requests to several providers, whose answers can differ."""
    named = (
        re.search(
            rb'"provider"\s*:\s*"([\w .-]{1,60})"', folder.read(file_of("responses", receipt))
        )
        for receipt in receipts
        if receipt["response_sha256"] and receipt["answered"]
    )
    if len(providers := Counter(found[1].decode() for found in named if found)) > 1:
        counts = ", ".join(f"{name} {count}" for name, count in sorted(providers.items()))
        folder.warn("responses", f"several providers answered, and are counted together: {counts}")


def first_error(folder: Folder, receipts: list[Json]) -> str | None:
    """A wrong address or a rejected setting fails every trial, and the counts do not say why."""
    for receipt in receipts:
        if receipt["classification"] in ("http_error", "transport_error", "failed", "unreadable"):
            body = folder.read(file_of("responses", receipt)) if receipt["response_sha256"] else b""
            said = f"HTTP {receipt['http_status']} {body[:2000].decode(errors='replace')}"
            cause = " ".join((receipt["transport_error"] or said).split())
            return f"in trial {receipt['position']}: {cause[:300]}"
    return None


def check_folder(folder: Folder, expect_head: str | None) -> Json:
    """What the folder shows. It stops early where later checks would only echo a fault."""
    if PROTOCOL not in folder.entries:
        folder.faults[:] = [fault for fault in folder.faults if fault.startswith("protocol")]
        raise FileFault(PROTOCOL, "is missing. Is this a folder of evidence?")
    # The closing files appear one by one, and the manifest's draft is there until the last has.
    finished = any(name in folder.entries for name in CLOSING_FILES) and (
        MANIFEST in folder.entries or f"{MANIFEST}.partial" not in folder.entries
    )
    if finished:
        check_inventories(folder)
    protocol, prompts = read_protocol(folder)
    check_privacy(folder, protocol)
    schedule = rebuild_schedule(protocol)
    with folder.checking("schedule.json"):
        expected = {"format": 1, "seed": protocol["seed"], "trials": schedule}
        folder.expect("schedule.json", expected, "the protocol's seed")
    started = [t for t in schedule if finished or file_of("requests", t) in folder.entries]
    ended = [t for t in schedule if finished or file_of("receipts", t) in folder.entries]
    check_requests(folder, protocol, prompts, started)
    receipts, counted = check_receipts(folder, protocol, ended)
    if len(receipts) < len(ended):
        return {}
    bound = {
        "protocol_sha256": sha256(folder.read(PROTOCOL)),
        "schedule_sha256": sha256(folder.read("schedule.json")),
        "verifier_sha256": sha256(folder.read("verify.py")),
    }
    # With requests side by side, a killed run may have receipts beyond a gap that it never closed.
    unbroken = [receipt for i, receipt in enumerate(receipts) if receipt["position"] == i + 1]
    head, length = check_chain(folder, sha256(canonical(bound)), unbroken, finished)
    if expect_head is not None and head != expect_head.strip().lower():
        folder.fault(CHAIN, f"ends in the head {head}, not the expected {expect_head}")
    summary = summarise_run(protocol, counted[:length])
    warn_of_other_models(folder, summary)
    warn_of_providers(folder, counted)
    hashes = {**bound, "chain_head": head}
    if length == len(schedule):
        if protocol["format"] < 3:
            stored = old_summary(folder, protocol, receipts, counted)
        else:
            stored = summary if receipts == counted else summarise_run(protocol, receipts)
        check_derived(folder, receipts, {**stored, **hashes}, finished)
    check_nothing_extra(folder, started, finished)
    return {
        "status": "verified" if finished else "incomplete",
        "reference": is_reference_run(protocol) and not summary["served_instead"],
        "design": parts_to_compare(protocol),
        "endpoint": re.sub("//.*@", "//", typed(protocol["target"]["endpoint"], str)),
        "first_error": first_error(folder, counted),
        "scheduled": len(schedule),
        "head_checked": expect_head is not None,
        "summary": {**summary, **hashes},
    }


def verify(root: Path, expect_head: str | None = None) -> Json:
    """The report: `status`, `faults`, `warnings` and, unless there is a fault, the result."""
    folder, report = Folder(root), {}
    with folder.checking(str(root)):
        folder.list_files()
        with folder.checking(PROTOCOL):
            report = check_folder(folder, expect_head)
    if folder.faults:
        report = {"status": "failed", "summary": None}
    return {**report, "faults": list(dict.fromkeys(folder.faults)), "warnings": folder.warnings}
