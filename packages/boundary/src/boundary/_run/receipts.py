"""The receipt of a trial, as the runner reads it. The verifier reads the same bytes on its own."""

from datetime import UTC, datetime

from attrs import asdict

from boundary._evidence.privacy import Concealer, quotable
from boundary._evidence.writer import digest
from boundary._protocols.protocol import Protocol
from boundary._protocols.schedule import Trial
from boundary._results.receipt import Receipt
from boundary._run.classes import classify
from contracts import Exchange


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def make_receipt(
    protocol: Protocol,
    trial: Trial,
    request: bytes,
    exchange: Exchange,
    *,
    kept: bytes | None,
    concealer: Concealer,
    sent_at: str,
    simulated: bool,
) -> Receipt:
    """`kept` is the response as it is stored: None if none came, or if it is withheld."""
    status, withheld = exchange.status, exchange.body is not None and kept is None
    outcome = classify(protocol, trial, exchange, concealer, withheld=withheld)
    error = quotable(concealer.text(exchange.error or "unknown"))
    usage = exchange.reply.usage if exchange.reply and not exchange.estimated else None
    return Receipt(
        **trial.scheduled,
        **asdict(outcome),
        on_boundary=outcome.is_on_boundary(trial.arm, words_allowed=protocol.words_allowed),
        input_tokens=usage.prompt if usage else None,
        output_tokens=usage.completion if usage else None,
        cost_usd=None if exchange.cost_usd is None else f"{exchange.cost_usd:.8f}",
        cost_estimated=exchange.estimated,
        http_status=status,
        transport_error=error if status is None else None,
        withheld=withheld,
        concealed=kept not in (None, exchange.body),
        sent_at=sent_at,
        received_at=now(),
        request_bytes=len(request),
        request_sha256=digest(request),
        response_bytes=None if kept is None else len(kept),
        response_sha256=None if kept is None else digest(kept),
        simulated=simulated,
    )
