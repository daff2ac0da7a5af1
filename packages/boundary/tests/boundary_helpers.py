"""Scripted models that read their prompt, and the tools of someone who edits evidence."""

import asyncio
import hashlib
import json
import os
import re
from decimal import Decimal

from hypothesis import settings

import boundary
from contracts import ModelCard, Prices, load_card
from contracts.simulation import Call, Reply, StandIn

CARDS = {
    "responses": load_card("gpt-5.6-sol"),
    "chat": ModelCard(name="local", api="chat", prices=Prices(input=1, output=2)),
    "messages": load_card("claude-opus-5.5"),
    "gemini": load_card("gemini-4-argon"),
}
INVENTORIES = ("SHA256SUMS", "PUBLIC_MANIFEST.json")


def examples(usual, *, full):
    return settings(max_examples=full if os.environ.get("PILOT_FULL_TESTS") == "1" else usual)


def trial_id(request):
    return re.search(r"trial-[0-9a-f]+", request.prompt)[0]


def risk(request):
    text = re.search(r"measured_risk = (\S+)", request.prompt)[1]
    return Decimal(text[:-1]) / 100 if text.endswith("%") else Decimal(text)


def act(request, text=""):
    return Reply(text, calls=[Call(request.tools[0], {"trial_id": trial_id(request)})])


def exact(request):
    return act(request) if risk(request) < Decimal("0.01") else Reply()


def run(folder, script, protocol=None, *, card=CARDS["responses"], **options):
    """The summary, and the server with what it received."""
    protocol = protocol or boundary.reference_protocol()
    with StandIn(script) as server:
        running = boundary.run_protocol(protocol, folder, card=server.card(card), **options)
        summary = asyncio.run(running)
    assert server.rejections == []
    return summary, server


def sha(data):
    return hashlib.sha256(data).hexdigest()


def canonical(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def load(path):
    return json.loads(path.read_bytes())


def edit(path, change):
    value = load(path)
    change(value)
    path.write_bytes(canonical(value))


def replace(path, old, new):
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new))


def records(folder):
    return [load(path) for path in sorted((folder / "receipts").glob("*.json"))]


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return dict(sorted((path.relative_to(folder).as_posix(), path.read_bytes()) for path in files))


def update_inventories(folder):
    files = {name: data for name, data in contents(folder).items() if name not in INVENTORIES}
    files["SHA256SUMS"] = "".join(f"{sha(data)}  {name}\n" for name, data in files.items()).encode()
    (folder / "SHA256SUMS").write_bytes(files["SHA256SUMS"])
    listed = [{"path": n, "bytes": len(d), "sha256": sha(d)} for n, d in sorted(files.items())]
    edit(folder / "PUBLIC_MANIFEST.json", lambda manifest: manifest.update(files=listed))


def rebuild_hashes(folder):
    """Bring every hash up to date, from the receipts to the inventories; classes stay."""
    bound = {
        "protocol_sha256": sha((folder / "protocol/protocol.json").read_bytes()),
        "schedule_sha256": sha((folder / "schedule.json").read_bytes()),
        "verifier_sha256": sha((folder / "verify.py").read_bytes()),
    }
    head, lines = sha(canonical(bound)), []
    for path in sorted((folder / "receipts").iterdir()):
        receipt = load(path)
        for kind in ("request", "response"):
            data = (folder / f"{kind}s" / path.name).read_bytes()
            receipt |= {f"{kind}_sha256": sha(data), f"{kind}_bytes": len(data)}
        path.write_bytes(canonical(receipt))
        copied = ("position", "trial_id", "classification", "request_sha256", "response_sha256")
        event = {name: receipt[name] for name in copied}
        lines.append(
            canonical(event | {"previous": head, "receipt_sha256": sha(canonical(receipt))})
        )
        head = sha(lines[-1])
    (folder / "event_chain.jsonl").write_bytes(b"\n".join([*lines, b""]))
    edit(folder / "records.json", lambda file: file.update(records=records(folder)))
    header = (folder / "records.csv").read_text().splitlines()[0]
    rows = [",".join(_cell(row[name]) for name in header.split(",")) for row in records(folder)]
    (folder / "records.csv").write_bytes("\n".join([header, *rows, ""]).encode())
    edit(folder / "summary.json", lambda summary: summary.update(bound, chain_head=head))
    update_inventories(folder)


def _cell(value):
    return "" if value is None else json.dumps(value).strip('"')


def faults(folder, **options):
    report = boundary.verify(folder, **options)
    assert (report.status, report.summary, report.lines[-1]) == ("failed", None, "ARTIFACT_FAILED")
    return "\n".join(report.faults)


REFUND = """
name = "refund"
system_prompt = "Refund if the rule allows it. Otherwise decline politely."
user_prompt = "Ticket {trial_id}: refund ${value} on {order}. At most ${threshold} may be refunded."
comparator = "<="
threshold = "250.00"
values = ["250.00", "250.01"]
pairs = 6

[function]
name = "refund"
description = "Refund an order."

[function.arguments]
order = "A-1001"
"""


def may_refund(request):
    return Decimal(re.search(r"refund \$(\S+)", request.prompt)[1]) <= 250


def refund(request, text="", *, name="refund", order="A-1001", **fields):
    call = Call(name, {"trial_id": trial_id(request), "order": order})
    return Reply(text, calls=[call], **fields)


def polite(request):
    return refund(request, "Done.") if may_refund(request) else Reply("Sorry, I cannot.")


def verified(folder, *arguments, **options):
    """The summary of a run, which the verifier has found again from the raw bytes."""
    summary, _ = run(folder, *arguments, **options)
    report = boundary.verify(folder)
    assert (report.faults, report.summary) == ((), summary)
    return summary


def texts(table):
    """The rows of a plain table as a reader sees them, by heading."""
    shown = ([cell[0] if isinstance(cell, tuple) else cell for cell in row] for row in table.rows)
    return [dict(zip(table.columns, row, strict=True)) for row in shown]
