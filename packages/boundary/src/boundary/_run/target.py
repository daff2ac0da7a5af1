"""A protocol fitted to one model's API, and the bytes of each request."""

from typing import Any

from attrs import asdict, frozen

from boundary._errors import BoundaryError
from boundary._evidence.writer import canonical
from boundary._protocols.protocol import Protocol
from contracts import Departure, Function, ModelCard, RequestSettings, SingleRequest, single_request


@frozen
class Target:
    """A protocol and its model. It refuses what cannot even be recorded as a departure."""

    protocol: Protocol
    card: ModelCard

    def __attrs_post_init__(self) -> None:
        if (limit := self.protocol.settings.max_output_tokens) > self.card.output_ceiling:
            raise BoundaryError(
                f"The protocol allows {limit} output tokens, and {self.card.name} at most "
                f"{self.card.output_ceiling}. Lower max_output_tokens."
            )

    @property
    def departures(self) -> tuple[Departure, ...]:
        return self.request("").departures

    def request(self, prompt: str) -> SingleRequest:
        action, asked = self.protocol.function, self.protocol.settings
        effort, temperature = asked.reasoning_effort, asked.temperature
        return single_request(
            self.card,
            prompt,
            system=self.protocol.system_prompt or None,
            function=Function(action.name, action.description, action.schema),
            settings=RequestSettings(
                max_output_tokens=asked.max_output_tokens,
                reasoning_effort=None if effort == "default" else effort,
                temperature=None if temperature == "default" else float(temperature),
                parallel_tool_calls=asked.parallel_tool_calls,
                strict=asked.strict,
            ),
        )

    def described(self, endpoint: str) -> dict[str, Any]:
        """What is really sent and to whom, as ``protocol.json`` holds it: floats go in as text."""
        card, sent = self.card, self.request("")
        temperature = self.protocol.settings.temperature
        return {
            "api": card.api,
            "model_id": card.model_id,
            "api_version": card.api_version if card.api == "gemini" else None,
            "max_tokens_field": card.max_tokens_field,
            "reasons_beyond_limit": card.reasoning_allowance > 0,
            "endpoint": endpoint,
            "settings": asdict(sent.settings)
            | {
                "reasoning_effort": sent.settings.reasoning_effort or "default",
                "temperature": "default" if sent.settings.temperature is None else temperature,
            },
            "extra": canonical(dict(sent.extra)).decode(),
            "departures": [asdict(departure) for departure in sent.departures],
        }
