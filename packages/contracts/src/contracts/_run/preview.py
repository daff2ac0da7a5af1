"""What a run would send and cost, without a key and without a request."""

import time
from collections.abc import Callable, Iterable, Mapping
from functools import cache

from attrs import field, frozen

from contracts._cards.card import ModelCard
from contracts._conversation.machine import MOST_CONTINUATIONS, Conversation
from contracts._conversation.messages import Usage
from contracts._conversation.parts import parts_of
from contracts._conversation.tasks import Limits, Task, refuse_repeats
from contracts._prices.pricing import Pricing, bounds_with_search, input_bound, pricing_for
from contracts._prices.rates import listed_model
from contracts._providers.formats import adapter_for
from contracts._providers.outgoing import Outgoing
from contracts._run.cell import DEFAULT_LIMITS
from contracts._run.driver import usual_reserve

_BYTES_PER_TOKEN = 4
_LIKELY_CALCULATION_TURNS = 3
_LIKELY_REPLY_TOKENS = 2_000
_LIKELY_RESULT_TOKENS = 1_000
_LIKELY_SEARCHES = 2
_LIKELY_SEARCH_TOKENS = 10_000
_LARGE_RESULT_TOKENS = 4_000

_ASSUMPTION = (
    f"Likely: {_LIKELY_CALCULATION_TURNS} tool turns (none without tools) and an answer, "
    f"{_LIKELY_REPLY_TOKENS:,} tokens a reply, {_LIKELY_RESULT_TOKENS:,} a result, the history "
    "read from the cache; a guess, not a measurement. "
    "Worst: every turn is used, is cut off and then fills the ceiling, nothing is cached, "
    f"each result has {_LARGE_RESULT_TOKENS:,} tokens, and no request is lost."
)
_OF_SEARCHES = f" The likely cost includes {_LIKELY_SEARCHES} web searches a turn."
_OF_PARTS = " Where outputs are asked a few at a time, each few count as a conversation."


@frozen(kw_only=True)
class Preview:
    """The amounts are for all the tasks, and None if the model has no price.

    Attributes
    ----------
    bodies
        The bytes of each task's first request, by task id.
    likely_usd, worst_usd
        The cost with no budget, on the `assumption`.
    reserve_usd
        The default reserve of the dearest task: a smaller budget would not start it.
    """

    bodies: Mapping[str, bytes] = field(hash=False, repr=False)
    likely_usd: float | None
    worst_usd: float | None
    reserve_usd: float | None
    assumption: str = _ASSUMPTION


def preview(card: ModelCard, tasks: Iterable[Task], *, limits: Limits = DEFAULT_LIMITS) -> Preview:
    """What `run_tasks` would send first for each task, and what it might all cost."""
    tasks = tuple(tasks)
    refuse_repeats("task id", (task.id for task in tasks))
    adapter, pricing = adapter_for(card), pricing_for(card)
    parts = (part for task in tasks for part in parts_of(card, task))
    firsts = [(t, Outgoing.of(Conversation(card, t, limits).request(), adapter)) for t in parts]
    bodies: dict[str, bytes] = {}
    for part, first in firsts:
        bodies.setdefault(part.id, first.body)
    if pricing is None:
        return Preview(bodies=bodies, likely_usd=None, worst_usd=None, reserve_usd=None)
    reserves = (
        usual_reserve(o, pricing.worst_case(o.input_tokens, o.output_tokens, o.searches))
        for _, o in firsts
    )
    cost_of = cache(lambda usage: pricing.cost(usage, time.time()))
    assumption = _ASSUMPTION + (_OF_SEARCHES if any(task.web_search for task in tasks) else "")
    return Preview(
        bodies=bodies,
        likely_usd=sum(_likely(card, task, first, limits, cost_of) for task, first in firsts),
        worst_usd=sum(_worst(card, task, first, limits, pricing) for task, first in firsts),
        reserve_usd=max(reserves, default=0.0),
        assumption=assumption + (_OF_PARTS if len(firsts) > len(tasks) else ""),
    )


def _likely(
    card: ModelCard, task: Task, first: Outgoing, limits: Limits, cost_of: Callable[[Usage], float]
) -> float:
    tool_turns = min(_LIKELY_CALCULATION_TURNS, limits.calculation_turns) if task.tools else 0
    reply = min(_LIKELY_REPLY_TOKENS, card.output_budget)
    # Pricing is slow, and rounding lets tasks of about one size share it.
    prompt, cached, cost = round(len(first.body) // _BYTES_PER_TOKEN, -2), 0, 0.0
    for _ in range(min(tool_turns + 1, limits.turns)):
        written = prompt - cached if card.caching else 0
        searches = min(_LIKELY_SEARCHES, first.searches)
        usage = Usage(
            prompt=prompt + searches * _LIKELY_SEARCH_TOKENS,
            completion=reply,
            cache_read=cached,
            cache_write=written,
            searches=searches,
        )
        cost += cost_of(usage)
        cached += written
        prompt += reply + _LIKELY_RESULT_TOKENS
    return cost


def _worst(card: ModelCard, task: Task, first: Outgoing, limits: Limits, pricing: Pricing) -> float:
    prompt, cost = input_bound(first.body), 0.0
    window = model.context_window if (model := listed_model(card)) else None
    requests = 1 + MOST_CONTINUATIONS if first.searches else 1
    for turn in range(limits.turns):
        for output in {card.output_budget, card.output_ceiling}:
            read, most = min(prompt, window or prompt), output + card.reasoning_allowance
            if task.web_search:
                read, most = bounds_with_search(card, task.web_search, read, most)
            cost += requests * pricing.worst_case(read, most, first.searches)
        prompt += card.output_ceiling
        if task.tools and turn < limits.calculation_turns:
            prompt += limits.calculations_per_turn * _LARGE_RESULT_TOKENS
    return cost
