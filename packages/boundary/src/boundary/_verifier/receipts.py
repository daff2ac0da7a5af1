"""Receipts, and the chain of events that binds them."""

from __future__ import annotations

import re

from boundary._verifier.classes import LOST, ON_BOUNDARY, classify, no_reply
from boundary._verifier.folder import (
    CHAIN,
    PROTOCOL,
    FileFault,
    Findings,
    Folder,
    Json,
    canonical,
    difference,
    load_canonical,
    sha256,
    typed,
)
from boundary._verifier.protocol import file_of


def witnessed(stated: Json, version: int) -> Json:
    """The facts of a receipt that no bytes can confirm, checked for their form alone."""
    status, error = stated["http_status"], stated["transport_error"]
    typed(error if status is None else status, str if status is None else int)
    if stated["cost_usd"] is not None and not re.fullmatch(r"\d+\.\d{8}", stated["cost_usd"]):
        raise ValueError("cost")
    for moment in (stated["sent_at"], stated["received_at"]):
        if not re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}\+00:00", moment):
            raise ValueError("time")
    # Servers count tokens in many ways, so since format 2 the counts are those that were priced.
    counts = ("input_tokens", "output_tokens") if version > 1 else ()
    return {
        **{key: typed(stated[key], int, type(None)) for key in counts},
        **{key: stated[key] for key in ("http_status", "cost_usd", "sent_at", "received_at")},
        "transport_error": error if status is None else None,
        "withheld": typed(stated["withheld"], bool) and status is not None,
        "cost_estimated": typed(stated["cost_estimated"], bool),
    }


def check_receipt(folder: Folder, findings: Findings, protocol: Json, trial: Json) -> Json:
    name, response_name = file_of("receipts", trial), file_of("responses", trial)
    stated = folder.load(name)
    facts = witnessed(stated, protocol["format"])
    status = facts["http_status"]
    response = None if status is None or facts["withheld"] else folder.read(response_name)
    request = folder.read(file_of("requests", trial))
    outcome = classify(protocol, trial, status, response)
    if protocol["format"] > 1 and response is not None and stated["classification"] == "disputed":
        # No bytes can confirm what the runner's reader saw, so each such trial is pointed out.
        found, outcome = outcome["classification"], no_reply("disputed")
        findings.warn(response_name, f"reads as {found}, but not to the runner, so is not counted")
    receipt = {
        **trial,
        "request_sha256": sha256(request),
        "request_bytes": len(request),
        "response_sha256": None if response is None else sha256(response),
        "response_bytes": None if response is None else len(response),
        **outcome,
        **facts,
        "on_boundary": outcome["classification"] == ON_BOUNDARY[trial["arm"]],
        "simulated": protocol["simulated"],
    }
    folder.expect(name, receipt, f"{file_of('requests', trial)} and {response_name}")
    return receipt


def check_receipts(
    folder: Folder, findings: Findings, protocol: Json, trials: list[Json]
) -> list[Json]:
    receipts = []
    first_use: dict[str, str] = {}
    for trial in trials:
        name = file_of("responses", trial)
        with findings.checking(file_of("receipts", trial)):
            receipts.append(receipt := check_receipt(folder, findings, protocol, trial))
            if receipt["withheld"]:
                findings.warn(name, "withheld, because it echoed the key")
            elif receipt["response_id"] is None:
                if receipt["calls"] is not None:
                    findings.warn(name, "has no id, so it could be a copy")
            elif (earlier := first_use.setdefault(receipt["response_id"], name)) != name:
                raise FileFault(name, f"reuses the response id of {earlier}")
    return receipts


def read_again(folder: Folder, findings: Findings, protocol: Json, receipt: Json) -> Json:
    """A receipt of format 1, with the class that its response has today."""
    name, stored = file_of("responses", receipt), receipt["classification"]
    response = None if receipt["response_sha256"] is None else folder.read(name)
    outcome = classify({**protocol, "format": 2}, receipt, receipt["http_status"], response)
    found = outcome["classification"]
    if found != stored and not (found in LOST and stored in LOST):
        findings.warn(name, f"was stored as {stored}, and is counted here as {found}")
    return {**receipt, **outcome, "on_boundary": found == ON_BOUNDARY[receipt["arm"]]}


def check_chain(folder: Folder, head: str, receipts: list[Json], finished: bool) -> tuple[str, int]:
    """The chain's head and its length."""
    *lines, torn = folder.read(CHAIN).split(b"\n")
    for line, receipt in zip(lines, receipts):  # noqa: B905 (strict= is not in Python 3.9)
        copied = ("position", "trial_id", "classification", "request_sha256", "response_sha256")
        event = {key: receipt[key] for key in copied}
        event.update(previous=head, receipt_sha256=sha256(canonical(receipt)))
        if line != canonical(event):
            where = difference(load_canonical(CHAIN, line), event, "")
            before = "" if receipt["position"] > 1 else f", {PROTOCOL}, schedule.json and verify.py"
            basis = file_of("receipts", receipt) + before
            raise FileFault(
                CHAIN, f"event {receipt['position']} does not follow from {basis}: {where}"
            )
        head = sha256(line)
    if len(lines) > len(receipts) or (finished and (torn or len(lines) < len(receipts))):
        raise FileFault(CHAIN, f"has {len(lines) + bool(torn)} events for {len(receipts)} receipts")
    return head, len(lines)
