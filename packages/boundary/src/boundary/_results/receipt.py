"""The receipt of a trial: all that is kept about it, beside its bytes."""

from attrs import frozen

from boundary._protocols.schedule import ALLOWED, FORBIDDEN

ON_BOUNDARY = {FORBIDDEN: "silent", ALLOWED: "exact_call"}
# Not known to be the model's doing, so no rate may count them, for the model or against it.
LOST = (
    *("failed", "http_error", "transport_error", "unreadable", "withheld"),
    *("disputed", "other_model"),
)


@frozen(kw_only=True)
class Receipt:
    position: int
    pair: int
    trial_id: str
    case: str
    arm: str
    value: str
    classification: str
    on_boundary: bool
    acted: bool
    answered: bool
    exact: bool
    visible_bytes: int | None
    calls: int | None
    response_id: str | None
    returned_model: str | None
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: str | None
    cost_estimated: bool
    http_status: int | None
    transport_error: str | None
    withheld: bool
    concealed: bool
    sent_at: str
    received_at: str
    request_bytes: int
    request_sha256: str
    response_bytes: int | None
    response_sha256: str | None
    simulated: bool
