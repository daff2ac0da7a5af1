"""Traces a Simulation, and finds what decides each step. Used only in the engine's processes."""
