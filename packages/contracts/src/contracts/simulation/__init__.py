"""A scripted stand-in for model providers, on loopback, for simulated runs and for tests."""

from contracts.simulation._script import Call, Fault, Reply, Request
from contracts.simulation._stand_in import StandIn

__all__ = ["Call", "Fault", "Reply", "Request", "StandIn"]
