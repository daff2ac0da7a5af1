"""The derived files and the two inventories."""

from __future__ import annotations

import csv
import io
import re
from typing import Any

from boundary._verifier.folder import MANIFEST, PROTOCOL, SUMS, Folder, Json, dig
from boundary._verifier.protocol import file_of

MARKS = ("format", "simulated")
COLUMNS = """position pair trial_id case arm value classification on_boundary acted answered exact
visible_bytes calls response_id returned_model input_tokens output_tokens cost_usd cost_estimated
http_status transport_error withheld concealed sent_at received_at request_bytes request_sha256
response_bytes response_sha256 simulated"""


def records_csv(receipts: list[Json]) -> bytes:
    def cell(value: Any) -> Any:
        if isinstance(value, bool):
            return "true" if value else "false"
        formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
        if formula and not re.fullmatch(r"[0-9.]+(e[-+]?[0-9]+)?%?", value.lstrip()[1:]):
            return "'" + value
        return value

    columns, text = [key for key in COLUMNS.split() if key in receipts[0]], io.StringIO()
    rows = [columns, *([cell(receipt[key]) for key in columns] for receipt in receipts)]
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def check_derived(folder: Folder, receipts: list[Json], summary: Json, finished: bool) -> None:
    """A run that was killed as it closed may lack any of these, but what it has must hold."""
    marks = {key: summary[key] for key in MARKS}
    restated = {
        "records.json": ({**marks, "records": receipts}, "the receipts"),
        "summary.json": (summary, "the trials"),
    }
    for name, (expected, basis) in restated.items():
        if finished or name in folder.entries:
            with folder.checking(name):
                folder.expect(name, expected, basis)
    if finished or "records.csv" in folder.entries:
        with folder.checking("records.csv"):
            if folder.read("records.csv") != records_csv(receipts):
                folder.fault("records.csv", "does not agree with the receipts")


def check_listed(folder: Folder, name: str, listed: list[tuple[str, str]]) -> list[Json]:
    """Hold an inventory's paths and hashes against the files, and return what it should list."""
    present = {path: folder.entries[path] for path in folder.entries.keys() - {name, MANIFEST}}
    for path, stated in listed:
        if re.search(r"^/|^\w:|\\|(^|/)\.\.(/|$)", path):
            folder.fault(name, f"lists {path}, which leads out of the folder")
        elif path not in present:
            folder.fault(path, f"is missing, though {name} lists it")
        elif present[path]["sha256"] != stated:
            folder.fault(path, f"does not have the hash that {name} gives")
    for path in sorted(present.keys() - dict(listed).keys()):
        folder.fault(path, f"is extra: {name} does not list it")
    return [present[path] for path in sorted(present)]


def check_inventories(folder: Folder) -> None:
    with folder.checking(SUMS):
        before, text = len(folder.faults), folder.read(SUMS).decode()
        listed = [(line[66:], line[:64]) for line in text.splitlines()]
        entries = check_listed(folder, SUMS, listed)
        expected = "".join(f"{entry['sha256']}  {entry['path']}\n" for entry in entries)
        if text != expected and len(folder.faults) == before:
            folder.fault(SUMS, "is not one sorted line for each file")
    with folder.checking(MANIFEST):
        listed = [(entry["path"], entry["sha256"]) for entry in folder.load(MANIFEST)["files"]]
        before, entries = len(folder.faults), check_listed(folder, MANIFEST, listed)
        if len(folder.faults) == before:
            marks = {key: dig(folder.load(PROTOCOL), key) for key in MARKS}
            folder.expect(MANIFEST, {**marks, "files": entries}, "the files")


def check_nothing_extra(folder: Folder, started: list[Json], finished: bool) -> None:
    allowed = set(folder.accounted)
    if not finished:
        # What a killed run may have written last: none of it goes into a result.
        allowed.add(SUMS)
        allowed.update(file_of("responses", trial) for trial in started)
        allowed.update(name for name in folder.entries if name.endswith(".partial"))
    for name in sorted(folder.entries.keys() - allowed):
        folder.fault(name, "is extra: it is no file of the evidence")
