"""Intervals and tests on household scores. The household is the unit throughout."""
