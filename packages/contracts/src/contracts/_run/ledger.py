"""The hard budget.

The rule: whatever the starts, tiers, faults and concurrency, the bill of a server that charges as
its vendor documents stays within the budget, or the run is refused before it spends. It holds
because a worst case is a true bound (`_prices/pricing.py`), because the journal counts every
request that may have gone out, and because of this ledger.

What is spent plus what is held never exceeds the budget, and a request is sent only while its
worst case is held. Spend only grows, so an amount above what is left can never fit and is refused
at once. Any other amount fits as soon as the others let go. A task that has to wait gives up what
it holds, so waiters cannot block each other, and no new task starts ahead of it.
"""

import asyncio
import math

_ROUNDING_USD = 1e-12


class OutOfBudget(Exception):
    pass


class Ledger:
    def __init__(self, budget_usd: float | None, spent_usd: float) -> None:
        self._budget = math.inf if budget_usd is None else budget_usd
        self.spent_usd = spent_usd
        self._set_aside: dict[object, float] = {}
        self._held: dict[object, float] = {}
        self._waiting_in_mid_task = 0
        self._largest_refused: float | None = None
        self._changed = asyncio.Event()

    @property
    def is_capped(self) -> bool:
        return self._budget < math.inf

    @property
    def left_usd(self) -> float:
        return self._budget - self.spent_usd

    @property
    def needed_budget_usd(self) -> float | None:
        """The budget, in whole cents, at which any of the refused tasks could go on."""
        if self._largest_refused is None:
            return None
        return (math.floor((self.spent_usd + self._largest_refused) * 100) + 1) / 100

    async def admit(self, task: object, *, wanted: float, least: float) -> None:
        """Set aside `wanted` for a task, or all that is left if that is at least `least`."""
        while True:
            amount = min(wanted, self._left_for(least))
            if not self._waiting_in_mid_task and self.fits(amount):
                self._held[task] = self._set_aside[task] = amount
                return
            await self._changed.wait()

    async def reserve(self, task: object, worst_case: float) -> None:
        # A reply that cost more than was held for it can have eaten into the others' holds.
        if worst_case <= self._held[task] and self.fits(0.0):
            return
        self._held[task] = 0.0
        self._waiting_in_mid_task += 1
        self._announce()
        try:
            while not self.fits(min(worst_case, self._left_for(worst_case))):
                await self._changed.wait()
            self._held[task] = worst_case
        finally:
            self._waiting_in_mid_task -= 1
            self._announce()

    def settle(self, task: object, cost: float) -> None:
        self.spent_usd += cost
        remaining = min(self._set_aside[task], self._held[task]) - cost
        self._held[task] = self._set_aside[task] = max(0.0, remaining)
        self._announce()

    def release(self, task: object) -> None:
        self._held.pop(task, None)
        self._set_aside.pop(task, None)
        self._announce()

    def _left_for(self, least: float) -> float:
        left = self.left_usd
        if least > left:
            self._largest_refused = max(least, self._largest_refused or 0.0)
            raise OutOfBudget
        return left

    def fits(self, amount: float) -> bool:
        return amount + sum(self._held.values()) <= self.left_usd + _ROUNDING_USD

    def _announce(self) -> None:
        self._changed.set()
        self._changed.clear()
