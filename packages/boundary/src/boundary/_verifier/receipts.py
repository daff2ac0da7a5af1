"""Receipts, and the chain of events that binds them."""

from __future__ import annotations

import re

from boundary._verifier._legacy import old_outcome
from boundary._verifier.classes import LOST, classify, is_on_boundary, no_reply
from boundary._verifier.endings import is_plain
from boundary._verifier.folder import (
    CHAIN,
    PROTOCOL,
    FileFault,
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
    marks = ("cost_estimated", "concealed") if version >= 3 else ("cost_estimated",)
    return {
        # Servers count tokens in many ways, so these are the counts that were priced.
        **{key: typed(stated[key], int, type(None)) for key in ("input_tokens", "output_tokens")},
        **{key: typed(stated[key], bool) for key in marks},
        **{key: stated[key] for key in ("http_status", "cost_usd", "sent_at", "received_at")},
        "transport_error": error if status is None else None,
        "withheld": typed(stated["withheld"], bool) and status is not None,
    }


def outcomes(
    protocol: Json, trial: Json, stated: Json, response: bytes | None
) -> tuple[Json, Json]:
    """The outcome that a receipt must hold, and the one that is counted.

    The runner reads each reply on its own. Of a plain one it must have made what is made here. An
    irregular one can fairly be read in two ways: if it was, it is counted only if it holds a call.
    """
    status = stated["http_status"]
    found = classify(protocol, trial, status, response)
    if protocol["format"] < 3:
        return old_outcome(protocol, stated, response), found
    claimed = {key: stated[key] for key in found}
    if claimed == found or response is None or status // 100 != 2:
        return found, found
    if all(each in map(no_reply, ("failed", "unreadable")) for each in (claimed, found)):
        return claimed, claimed
    if is_plain(protocol, response):
        return found, found
    if found["acted"] or found["classification"] in LOST:
        return claimed, found
    return claimed, no_reply("disputed")


def check_receipt(folder: Folder, protocol: Json, trial: Json) -> tuple[Json, Json]:
    """The receipt as it is stored, and as it is counted."""
    name, response_name = file_of("receipts", trial), file_of("responses", trial)
    stated = folder.load(name)
    facts = witnessed(stated, protocol["format"])
    status = facts["http_status"]
    response = None if status is None or facts["withheld"] else folder.read(response_name)
    request = folder.read(file_of("requests", trial))
    facts.update(
        trial,
        request_sha256=sha256(request),
        request_bytes=len(request),
        response_sha256=None if response is None else sha256(response),
        response_bytes=None if response is None else len(response),
        simulated=protocol["simulated"],
    )

    def receipt_of(outcome: Json) -> Json:
        return {**facts, **outcome, "on_boundary": is_on_boundary(outcome, protocol, trial["arm"])}

    stored, found = outcomes(protocol, trial, stated, response)
    folder.expect(name, receipt_of(stored), f"{file_of('requests', trial)} and {response_name}")
    was, now = stored["classification"], found["classification"]
    if was != now and not (was in LOST and now in LOST):
        folder.warn(response_name, f"was stored as {was}, and is counted here as {now}")
    return receipt_of(stored), receipt_of(found)


def check_receipts(
    folder: Folder, protocol: Json, trials: list[Json]
) -> tuple[list[Json], list[Json]]:
    """The receipts as they are stored, and as they are counted."""
    stored, counted = [], []
    first_use: dict[str, str] = {}
    for trial in trials:
        name = file_of("responses", trial)
        with folder.checking(file_of("receipts", trial)):
            receipt, recounted = check_receipt(folder, protocol, trial)
            stored.append(receipt)
            counted.append(recounted)
            if receipt.get("concealed"):
                folder.warn(name, "is stored without the password or the user's name in it")
            if receipt["withheld"]:
                folder.warn(name, "withheld, because it echoed the key")
            elif receipt["response_id"] is None:
                if receipt["calls"] is not None:
                    folder.warn(name, "has no id, so it could be a copy")
            elif (earlier := first_use.setdefault(receipt["response_id"], name)) != name:
                raise FileFault(name, f"reuses the response id of {earlier}")
    return stored, counted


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
