"""Matched-pair action experiments, with evidence that anyone can verify."""
