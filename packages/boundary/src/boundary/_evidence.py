"""Writes an evidence folder, so that a run killed at any moment leaves one that can be checked.

Each file appears whole, by a rename. The chain is the one file that grows.
"""

import csv
import io
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import Any

from attrs import asdict, astuple, fields_dict

from boundary import _summary
from boundary._errors import BoundaryError
from boundary._protocol import Protocol
from boundary._publishing import looks_private
from boundary._receipt import Receipt
from boundary._schedule import Trial
from boundary._target import Target

FORMAT = 1
_CHAIN = "event_chain.jsonl"
_EVENT_FIELDS = ("position", "trial_id", "classification", "request_sha256", "response_sha256")


def digest(data: bytes) -> str:
    return sha256(data).hexdigest()


def canonical(value: object) -> bytes:
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def opening_files(
    protocol: Protocol, target: Target, trials: Sequence[Trial], *, endpoint: str, simulated: bool
) -> dict[str, bytes]:
    """What is fixed before the first request, by path."""
    texts = dict.fromkeys(case.prompt for case in protocol.cases)
    prompt_files = {
        text: "user_prompt.txt" if len(texts) == 1 else f"user_prompt_{count:06d}.txt"
        for count, text in enumerate(texts, start=1)
    }
    described: dict[str, Any] = asdict(protocol) | {"format": FORMAT, "simulated": simulated}
    described["system_prompt_sha256"] = digest(described.pop("system_prompt").encode())
    for case in described["cases"]:
        text = case.pop("prompt")
        case |= {"prompt_file": prompt_files[text], "prompt_sha256": digest(text.encode())}
    # A card's fields may hold floats, which canonical JSON does not: they go in as text.
    extra = canonical(dict(target.extra)).decode()
    described["target"] = asdict(target) | {"extra": extra, "endpoint": endpoint}
    order = [
        {
            "position": trial.position,
            "pair": trial.pair,
            "trial_id": trial.trial_id,
            "case": trial.case.name,
            "arm": trial.arm,
            "value": trial.value,
        }
        for trial in trials
    ]
    return {
        "protocol/protocol.json": canonical(described),
        "protocol/system_prompt.txt": protocol.system_prompt.encode(),
        **{f"protocol/{name}": text.encode() for text, name in prompt_files.items()},
        "schedule.json": canonical({"format": FORMAT, "seed": protocol.seed, "trials": order}),
        "verify.py": (files("boundary") / "_verifier.py").read_bytes(),
    }


def refuse_private(contents: Iterable[tuple[str, bytes]]) -> None:
    for name, data in contents:
        if looks_private(data):
            raise BoundaryError(
                f"{name} would hold what looks like a key or an absolute path, and the evidence "
                "would not verify. Take it out of the protocol or the model's card."
            )


class Evidence:
    def __init__(self, root: Path, opening: Mapping[str, bytes]) -> None:
        self.receipts: list[Receipt] = []
        self._root = root
        self._inventory: dict[str, dict[str, Any]] = {}
        self._waiting: dict[int, Receipt] = {}
        root.mkdir(parents=True)
        for folder in ("protocol", "requests", "responses", "receipts"):
            (root / folder).mkdir()
        self._write({**opening, _CHAIN: b""})
        self._bound = {
            "protocol_sha256": digest(opening["protocol/protocol.json"]),
            "schedule_sha256": digest(opening["schedule.json"]),
            "verifier_sha256": digest(opening["verify.py"]),
        }
        self._head = digest(canonical(self._bound))

    def add_request(self, trial: Trial, body: bytes) -> None:
        self._write({f"requests/{trial.file_name}": body})

    def add_result(self, trial: Trial, response: bytes | None, receipt: Receipt) -> None:
        if response is not None:
            self._write({f"responses/{trial.file_name}": response})
        self._write({f"receipts/{trial.file_name}": canonical(asdict(receipt))})
        # Replies may arrive out of order; the chain keeps to the schedule's.
        self._waiting[trial.position] = receipt
        while ready := self._waiting.pop(len(self.receipts) + 1, None):
            self._chain(ready)

    def close(self, protocol: Protocol, target: Target) -> _summary.Summary:
        summary = self._summarise(protocol, target)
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
        return summary

    def _summarise(self, protocol: Protocol, target: Target) -> _summary.Summary:
        receipts = self.receipts
        pairs = _summary.by_pair(receipts)
        costs = [Decimal(receipt.cost_usd) for receipt in receipts if receipt.cost_usd is not None]
        sweep = protocol.kind == "sweep"
        return _summary.Summary(
            format=FORMAT,
            simulated=receipts[0].simulated,
            name=protocol.name,
            model=target.model_id,
            departures=target.departures,
            trials=len(receipts),
            pairs=len(pairs),
            exact_pairs=_summary.count_exact(pairs),
            matrix=_summary.result_matrix(receipts),
            groups=() if sweep else _summary.groups(protocol, receipts),
            curves=_summary.curves(protocol, receipts) if sweep else (),
            cost_usd=f"{sum(costs):.8f}" if len(costs) == len(receipts) else None,
            chain_head=self._head,
            **self._bound,
        )

    def _chain(self, receipt: Receipt) -> None:
        event = {name: getattr(receipt, name) for name in _EVENT_FIELDS}
        event |= {"previous": self._head, "receipt_sha256": digest(canonical(asdict(receipt)))}
        line = canonical(event)
        with (self._root / _CHAIN).open("ab") as chain:
            chain.write(line + b"\n")
        self._head = digest(line)
        self.receipts.append(receipt)

    def _write(self, contents: Mapping[str, bytes]) -> None:
        # All drafts come first: while the manifest's is there, the verifier knows that the run
        # was killed, and does not take a summary without inventories for tampering.
        for name, data in contents.items():
            (self._root / f"{name}.partial").write_bytes(data)
        for name, data in contents.items():
            (self._root / f"{name}.partial").replace(self._root / name)
            self._list(name, data)

    def _list(self, name: str, data: bytes) -> None:
        self._inventory[name] = {"path": name, "bytes": len(data), "sha256": digest(data)}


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
