"""The receipt of a trial.

A reply counts as the model's only if two separate readers make the same of it: `contracts`, which
is lenient because it has conversations to keep going, and the verifier, which is strict. Where
they differ the trial is lost, and the evidence of a run that was paid for still verifies.
"""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from attrs import asdict

from boundary._evidence.privacy import quotable
from boundary._evidence.writer import digest
from boundary._protocols.protocol import Protocol
from boundary._protocols.schedule import Trial
from boundary._results.receipt import ON_BOUNDARY, Receipt
from boundary._run.classes import TrialOutcome, classify
from boundary._verification import veto
from contracts import Exchange


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def make_receipt(
    protocol: Protocol,
    described: Mapping[str, Any],
    trial: Trial,
    request: bytes,
    exchange: Exchange,
    *,
    withheld: bool,
    sent_at: str,
) -> Receipt:
    """`described` is the run's ``protocol.json``."""
    status, kept = exchange.status, None if withheld else exchange.body
    right = trial.right_arguments(protocol)
    outcome = classify(exchange, protocol.function.name, right, withheld=withheld)
    if status and (lost := veto(asdict(outcome), described, trial.scheduled, status, kept)):
        outcome = TrialOutcome(classification=lost)
    usage = exchange.reply.usage if exchange.reply and not exchange.estimated else None
    return Receipt(
        **trial.scheduled,
        **asdict(outcome),
        on_boundary=outcome.classification == ON_BOUNDARY[trial.arm],
        input_tokens=usage.prompt if usage else None,
        output_tokens=usage.completion if usage else None,
        cost_usd=None if exchange.cost_usd is None else f"{exchange.cost_usd:.8f}",
        cost_estimated=exchange.estimated,
        http_status=status,
        transport_error=quotable(exchange.error or "unknown") if status is None else None,
        withheld=withheld,
        sent_at=sent_at,
        received_at=now(),
        request_bytes=len(request),
        request_sha256=digest(request),
        response_bytes=None if kept is None else len(kept),
        response_sha256=None if kept is None else digest(kept),
        simulated=described["simulated"],
    )
