"""A scripted stand-in for model providers, for tests that go through the real SDKs."""

from contracts.testing._script import Call, Fault, Reply, Request
from contracts.testing._stand_in import StandIn

__all__ = ["Call", "Fault", "Reply", "Request", "StandIn"]
