"""All that is kept about one trial, beside its bytes."""

from attrs import frozen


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
    sent_at: str
    received_at: str
    request_bytes: int
    request_sha256: str
    response_bytes: int | None
    response_sha256: str | None
    simulated: bool
