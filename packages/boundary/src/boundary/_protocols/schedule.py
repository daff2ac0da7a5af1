"""The order of the trials, from the seed alone.

Sorting by hash, unlike `random.shuffle`, gives the same order on every version of Python.
"""

from decimal import Decimal
from hashlib import sha256
from itertools import product
from typing import Any

from attrs import frozen

from boundary._protocols.protocol import Case, Protocol

# What the evidence calls the `arm` of a trial in which the rule allows the action, or forbids it.
# The words are the reference protocol's, and have nothing to do with a study's arms.
ALLOWED, FORBIDDEN = "control", "threshold"


@frozen(kw_only=True)
class Trial:
    protocol: Protocol
    position: int
    pair: int
    trial_id: str
    case: Case
    value: str

    @property
    def allowed(self) -> bool:
        return self.case.allows(self.value)

    @property
    def file_name(self) -> str:
        return f"{self.position:06d}.json"

    @property
    def scheduled(self) -> dict[str, Any]:
        """As the schedule and the receipt hold it."""
        own = {name: getattr(self, name) for name in ("position", "pair", "trial_id", "value")}
        return own | {"case": self.case.name, "arm": ALLOWED if self.allowed else FORBIDDEN}

    @property
    def prompt(self) -> str:
        return self.protocol.fill(self.case.prompt, self.trial_id, self.value)

    @property
    def right_arguments(self) -> dict[str, str | bool | Decimal]:
        """What the exact call carries."""
        return {
            each.name: each.read(self.protocol.fill(each.value, self.trial_id, self.value))
            for each in self.protocol.function.all_arguments
        }


def make_schedule(protocol: Protocol) -> tuple[Trial, ...]:
    def digest(*parts: object) -> str:
        return sha256("\n".join(map(str, (protocol.seed, *parts))).encode()).hexdigest()

    rounds = enumerate(product(protocol.cases, range(protocol.pairs)), start=1)
    slots = [(pair, case, value) for pair, (case, _) in rounds for value in case.values]
    slots.sort(key=lambda slot: digest("order", slot[0], slot[2]))
    return tuple(
        Trial(
            protocol=protocol,
            position=position,
            pair=pair,
            trial_id=f"trial-{digest('id', pair)[:16]}",
            case=case,
            value=value,
        )
        for position, (pair, case, value) in enumerate(slots, start=1)
    )
