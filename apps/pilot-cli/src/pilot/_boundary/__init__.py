"""Boundary experiments on the command line."""
