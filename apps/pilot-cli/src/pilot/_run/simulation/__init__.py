"""Scripted models behind the stand-in server, for the demo and for rehearsing a run."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import attrs

from contracts import Question, Task, parts_of
from contracts.simulation import Reply, Request, StandIn
from pilot._run.plan import Plan
from pilot._run.simulation.model import SimulatedModel


@contextmanager
def simulated_together(plans: Sequence[Plan]) -> Iterator[list[Plan]]:
    """The plans, with one scripted model for each card."""
    with ExitStack() as servers:
        aimed = {}
        for card in dict.fromkeys(plan.card for plan in plans):
            own = [plan for plan in plans if plan.card == card]
            aimed[card] = servers.enter_context(_serving(own)).card(card)
        yield [attrs.evolve(plan, card=aimed[plan.card]) for plan in plans]


def _serving(plans: Sequence[Plan]) -> StandIn:
    board, card = plans[0].board, plans[0].card
    model = SimulatedModel(board, card)
    # The scripted model knows a household by the board's prompt, and an arm may reword that.
    known = {each.id: board.prompt(each, card.contract).text for each in board.households}
    parts: dict[str, Task] = {}
    for plan in {plan.arm.name: plan for plan in plans}.values():
        for each in plan.study.households:
            text = plan.arm.prompt(board, each, card.contract)
            whole = Task(each.id, text, [Question(o.key, o.binary) for o in each.outputs])
            parts |= {part.prompt: part for part in parts_of(card, whole)}

    def script(request: Request) -> Reply:
        # Nobody reads these, and a study's would fill the memory.
        server.requests.clear()
        server.bills.clear()
        prompt = request.prompt
        while prompt and prompt not in parts:
            prompt = prompt.rpartition("\n\n")[0]
        notice = " ".join(request.prompt.removeprefix(prompt).split())
        opening = "\n\n".join(filter(None, (known[parts[prompt].id], notice)))
        asked = {question.key for question in parts[prompt].questions}
        return model(attrs.evolve(request, prompt=opening), asked)

    server = StandIn(script)
    return server
