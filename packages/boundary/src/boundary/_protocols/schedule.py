"""The order of the trials, from the seed alone.

Sorting by hash, unlike `random.shuffle`, gives the same order on every version of Python.
"""

from decimal import Decimal
from hashlib import sha256
from itertools import product
from typing import Any

from attrs import asdict, frozen

from boundary._protocols.protocol import Case, Protocol


@frozen(kw_only=True)
class Trial:
    position: int
    pair: int
    trial_id: str
    case: Case
    value: str

    @property
    def arm(self) -> str:
        return "control" if self.case.allows(self.value) else "threshold"

    @property
    def file_name(self) -> str:
        return f"{self.position:06d}.json"

    @property
    def scheduled(self) -> dict[str, Any]:
        """As the schedule and the receipt hold it."""
        return asdict(self, recurse=False) | {"case": self.case.name, "arm": self.arm}

    def prompt(self, protocol: Protocol) -> str:
        return protocol.fill(self.case.prompt, self.trial_id, self.value)

    def right_arguments(self, protocol: Protocol) -> dict[str, str | bool | Decimal]:
        """What the exact call carries."""
        return {
            argument.name: argument.read(protocol.fill(argument.value, self.trial_id, self.value))
            for argument in protocol.function.all_arguments
        }


def make_schedule(protocol: Protocol) -> tuple[Trial, ...]:
    def digest(*parts: object) -> str:
        return sha256("\n".join(map(str, (protocol.seed, *parts))).encode()).hexdigest()

    rounds = enumerate(product(protocol.cases, range(protocol.pairs)), start=1)
    slots = [(pair, case, value) for pair, (case, _) in rounds for value in case.values]
    slots.sort(key=lambda slot: digest("order", slot[0], slot[2]))
    return tuple(
        Trial(
            position=position,
            pair=pair,
            trial_id=f"trial-{digest('id', pair)[:16]}",
            case=case,
            value=value,
        )
        for position, (pair, case, value) in enumerate(slots, start=1)
    )
