"""The whole check, in order."""

from __future__ import annotations

from pathlib import Path

from boundary._verifier.folder import (
    CHAIN,
    CLOSING_FILES,
    MANIFEST,
    PROTOCOL,
    FileFault,
    Findings,
    Folder,
    Json,
    canonical,
    sha256,
    typed,
)
from boundary._verifier.inventories import check_derived, check_inventories, check_nothing_extra
from boundary._verifier.protocol import (
    asks_the_reference,
    design_of,
    file_of,
    is_reference_run,
    read_protocol,
    rebuild_schedule,
)
from boundary._verifier.receipts import check_chain, check_receipts, read_again
from boundary._verifier.requests import check_requests
from boundary._verifier.results import summarise_as_format_1, summarise_one_model


def results_of(
    folder: Folder, findings: Findings, protocol: Json, receipts: list[Json]
) -> tuple[Json, Json]:
    """The result to report, and the one that the folder should have stored.

    They differ for format 1, whose files are held to its own rules and counted by today's.
    """
    if protocol["format"] == 1:
        stored = summarise_as_format_1(protocol, receipts)
        summary = summarise_one_model(
            protocol, [read_again(folder, findings, protocol, r) for r in receipts]
        )
        if any(group["lost"] for group in summary["groups"]):
            findings.warn("summary.json", "its intervals count lost pairs; those given here do not")
    else:
        stored = summary = summarise_one_model(protocol, receipts)
    counted = summary["served_instead"] or summary["model"]
    if summary["served_instead"]:
        findings.warn("responses", f"{summary['model']} was asked for, and {counted} answered")
    if others := sum(arm.get("other_model", 0) for arm in summary["matrix"].values()):
        names = ", ".join(summary["served_models"][:5])
        findings.warn(
            "responses", f"the model changed ({names}); {others} not from {counted} are not counted"
        )
    return summary, stored


def check_folder(folder: Folder, findings: Findings, expect_head: str | None) -> Json:
    """What the folder shows. It stops early where later checks would only echo a fault."""
    if PROTOCOL not in folder.entries:
        findings.faults[:] = [fault for fault in findings.faults if fault.startswith("protocol")]
        raise FileFault(PROTOCOL, "is missing. Is this a folder of evidence?")
    # The closing files appear one by one, and the manifest's draft is there until the last has.
    finished = any(name in folder.entries for name in CLOSING_FILES) and (
        MANIFEST in folder.entries or f"{MANIFEST}.partial" not in folder.entries
    )
    if finished:
        check_inventories(folder, findings)
    protocol, prompts = read_protocol(folder)
    schedule = rebuild_schedule(protocol)
    with findings.checking("schedule.json"):
        expected = {"format": 1, "seed": protocol["seed"], "trials": schedule}
        folder.expect("schedule.json", expected, "the protocol's seed")
    started = [t for t in schedule if finished or file_of("requests", t) in folder.entries]
    ended = [t for t in schedule if finished or file_of("receipts", t) in folder.entries]
    check_requests(folder, findings, protocol, prompts, started)
    receipts = check_receipts(folder, findings, protocol, ended)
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
        findings.fault(CHAIN, f"ends in the head {head}, not the expected {expect_head}")
    summary, stored = results_of(folder, findings, protocol, receipts[:length])
    hashes = {**bound, "chain_head": head}
    if finished:
        check_derived(folder, findings, receipts, {**stored, **hashes})
    check_nothing_extra(folder, findings, started, finished)
    return {
        "status": "verified" if finished else "incomplete",
        "reference": is_reference_run(protocol) and not summary["served_instead"],
        "asks_the_reference": asks_the_reference(protocol),
        "design": design_of(protocol),
        "endpoint": typed(protocol["target"]["endpoint"], str),
        "scheduled": len(schedule),
        "head_checked": expect_head is not None,
        "summary": {**summary, **hashes},
    }


def verify(root: Path, expect_head: str | None = None) -> Json:
    """The report: `status`, `faults`, `warnings` and, unless there is a fault, the result."""
    findings, report = Findings(), {}
    with findings.checking(str(root)):
        folder = Folder(root, findings)
        with findings.checking(PROTOCOL):
            report = check_folder(folder, findings, expect_head)
    if findings.faults:
        report = {"status": "failed", "summary": None}
    return {**report, "faults": list(dict.fromkeys(findings.faults)), "warnings": findings.warnings}
