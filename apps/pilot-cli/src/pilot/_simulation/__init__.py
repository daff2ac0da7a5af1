"""Scripted models behind the stand-in server, for the demo and for rehearsing a run."""

from collections.abc import Iterator
from contextlib import contextmanager

import attrs

from contracts.simulation import StandIn
from pilot._run.plan import Plan
from pilot._simulation.model import SimulatedModel


@contextmanager
def simulated(plan: Plan) -> Iterator[Plan]:
    """The plan, aimed at a scripted model on loopback."""
    with StandIn(SimulatedModel(plan.board, plan.card)) as server:
        yield attrs.evolve(plan, card=server.card(plan.card), simulated=True)
