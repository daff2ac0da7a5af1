"""Scripted models behind the stand-in server, for the demo and for rehearsing a run."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from contracts import ModelCard
from contracts.simulation import Reply, Request, StandIn
from pilot._run.design import Design
from pilot._run.simulation.model import SimulatedModel


@contextmanager
def simulated_cards(study: Design) -> Iterator[dict[str, ModelCard]]:
    """The study's cards by name, each aimed at a scripted model of its own."""
    with ExitStack() as servers:
        yield {
            card.name: servers.enter_context(_serving(study, card)).card(card)
            for card in study.models
        }


def _serving(study: Design, card: ModelCard) -> StandIn:
    model = SimulatedModel(study.board, card, study.arms, study.households)

    def script(request: Request) -> Reply:
        # Nobody reads these, and a study's would fill the memory.
        server.requests.clear()
        server.bills.clear()
        return model(request)

    server = StandIn(script)
    return server
