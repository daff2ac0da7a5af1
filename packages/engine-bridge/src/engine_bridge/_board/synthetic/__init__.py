"""Boards of invented households: the sample, and fresh ones drawn from a seed."""
