"""Another name for `contracts.simulation`, which programs of the first release import."""

from contracts.simulation import Call, Fault, Reply, Request, StandIn

__all__ = ["Call", "Fault", "Reply", "Request", "StandIn"]
