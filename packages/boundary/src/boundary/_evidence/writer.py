"""Writes an evidence folder, so that a run killed at any moment leaves one that can be checked.

Each file appears whole and synced, by a rename. The chain is the one file that grows.
"""

import csv
import io
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import IO, Any

from attrs import asdict, astuple, fields_dict

from boundary._protocols.schedule import Trial
from boundary._results.receipt import Receipt
from boundary._results.summary import Summary

FORMAT = 3
_CHAIN = "event_chain.jsonl"
_BYTES_PER_TOKEN, _BYTES_PER_REPLY = 16, 65_536
_EVENT_FIELDS = ("position", "trial_id", "classification", "request_sha256", "response_sha256")


def digest(data: bytes) -> str:
    return sha256(data).hexdigest()


def canonical(value: object) -> bytes:
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


class EvidenceWriter:
    """A folder being written. `receipts` are those in the chain, and `bound` its first hashes."""

    def __init__(self, root: Path, opening: Mapping[str, bytes]) -> None:
        self.receipts: list[Receipt] = []
        self._root = root
        self._inventory: dict[str, dict[str, Any]] = {}
        self._waiting: dict[int, Receipt] = {}
        self._room: dict[int, IO[bytes]] = {}
        root.mkdir(parents=True)
        try:
            for folder in ("protocol", "requests", "responses", "receipts"):
                (root / folder).mkdir()
            self._write({**opening, _CHAIN: b""})
        except OSError as error:
            # Nothing was sent, and half a folder would only stand in the way of the next start.
            shutil.rmtree(root)
            error.filename = error.filename or str(root)
            raise
        self.bound = {
            "protocol_sha256": digest(opening["protocol/protocol.json"]),
            "schedule_sha256": digest(opening["schedule.json"]),
            "verifier_sha256": digest(opening["verify.py"]),
        }
        self.head = digest(canonical(self.bound))

    @contextmanager
    def room_for(self, trial: Trial, output_tokens: int) -> Iterator[None]:
        """Hold disk space until the trial's reply is stored, in a file that a kill cannot leave."""
        with tempfile.TemporaryFile(dir=self._root) as room:
            room.write(bytes(_BYTES_PER_REPLY + _BYTES_PER_TOKEN * output_tokens))
            room.flush()
            self._room[trial.position] = room
            yield

    def add_request(self, trial: Trial, body: bytes) -> None:
        self._write({f"requests/{trial.file_name}": body})

    def add_result(self, trial: Trial, response: bytes | None, receipt: Receipt) -> None:
        self._room.pop(trial.position).close()
        if response is not None:
            self._write({f"responses/{trial.file_name}": response})
        self._write({f"receipts/{trial.file_name}": canonical(asdict(receipt))})
        # Replies may arrive out of order; the chain keeps to the schedule's. After a failed write
        # it waits for that position for good, so nothing follows a torn line.
        self._waiting[trial.position] = receipt
        while ready := self._waiting.pop(len(self.receipts) + 1, None):
            self._chain(ready)

    def close(self, summary: Summary) -> None:
        marks = {"format": FORMAT, "simulated": summary.simulated}
        records = {**marks, "records": [asdict(receipt) for receipt in self.receipts]}
        self._write({"records.json": canonical(records), "records.csv": _as_csv(self.receipts)})
        self._list(_CHAIN, (self._root / _CHAIN).read_bytes())
        closing = {"summary.json": canonical(asdict(summary))}
        self._list("summary.json", closing["summary.json"])
        sums = [f"{entry['sha256']}  {name}\n" for name, entry in sorted(self._inventory.items())]
        closing["SHA256SUMS"] = "".join(sums).encode()
        self._list("SHA256SUMS", closing["SHA256SUMS"])
        entries = [entry for _, entry in sorted(self._inventory.items())]
        closing["PUBLIC_MANIFEST.json"] = canonical({**marks, "files": entries})
        self._write(closing)

    def _chain(self, receipt: Receipt) -> None:
        event = {name: getattr(receipt, name) for name in _EVENT_FIELDS}
        event |= {"previous": self.head, "receipt_sha256": digest(canonical(asdict(receipt)))}
        line = canonical(event)
        _store(self._root / _CHAIN, line + b"\n")
        self.head = digest(line)
        self.receipts.append(receipt)

    def _write(self, contents: Mapping[str, bytes]) -> None:
        # All drafts come first: while the manifest's is there, the verifier knows that the run
        # was killed, and does not take a summary without inventories for tampering.
        for name, data in contents.items():
            _store(self._root / f"{name}.partial", data)
        for name, data in contents.items():
            (self._root / f"{name}.partial").replace(self._root / name)
            self._list(name, data)

    def _list(self, name: str, data: bytes) -> None:
        self._inventory[name] = {"path": name, "bytes": len(data), "sha256": digest(data)}


def _store(path: Path, data: bytes) -> None:
    """Append, and wait for the disk: that is where a full one is reported."""
    with path.open("ab") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _as_csv(receipts: Sequence[Receipt]) -> bytes:
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(fields_dict(Receipt))
    writer.writerows(map(_cell, astuple(receipt)) for receipt in receipts)
    return buffer.getvalue().encode()


def _cell(value: object) -> object:
    """The value as a spreadsheet will show it and not run it."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str) and re.match(r"\s*[=+@-](?![0-9.]+(e[-+]?[0-9]+)?%?\Z)", value):
        return f"'{value}"
    return value
