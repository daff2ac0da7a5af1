"""Reading what earlier releases stored.

The first release's journal holds only a hash of each task, and nothing of whose run it is. Both
are taken from the files beside it, and a replay checks each task against its hash.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from attrs import evolve

from contracts._cards.card import ModelCard
from contracts._cards.rates import SEARCH_FEES, Service, rates_for
from contracts._conversation.messages import Usage
from contracts._conversation.tasks import Question, Task, Tool
from contracts._errors import ContractsError
from contracts._run.journal.asked import never_run

Json = Mapping[str, Any]


def record_fields_of(records: Iterable[Json], manifest: Json) -> dict[str, Any]:
    source = manifest or next(filter(None, records), {})
    names = ("model", "arm", "label", "simulated", "prompt_source")
    return {name: source[name] for name in names if name in source}


def tasks_of(records: Iterable[Json], manifest: Json) -> Iterator[Task]:
    for record in records:
        with suppress(LookupError, TypeError, AttributeError, ContractsError):
            prompt, notice = record["messages"][0]["content"], ""
            if record["tool_notice_sha256"]:
                prompt, _, notice = prompt.rpartition("\n\n")
            # In that release an output was a yes or a no just when its name ended so.
            questions = [Question(key, key.endswith("_eligible")) for key in record["variables"]]
            tools = [Tool(run=never_run, **tool) for tool in manifest.get("tools", ())]
            yield Task(record["scenario_id"], prompt, questions, tools, notice)


def cost_in_format_1(card: ModelCard, usage: Usage, at: float) -> float | None:
    """What a journal of format 1 counted for a reply.

    It knew one fee for a search on each API, and no surcharge on a card's own prices.
    """
    if (rates := rates_for(card)) is None:
        return None
    served = Service(usage.service_tier)
    if card.prices:
        usage = evolve(usage, cache_write_for_an_hour=0)
    if card.prices or rates.unpriced(served):
        served = Service()
    fees = (card.request_fee_usd or 0.0) + usage.searches * SEARCH_FEES[card.api]
    return max(rates.of_tokens(usage, at, served) + fees, usage.stated_usd or 0.0)
