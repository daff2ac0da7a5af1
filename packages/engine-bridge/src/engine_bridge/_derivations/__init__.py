"""Derivations: why the engine gives the value that it gives."""
