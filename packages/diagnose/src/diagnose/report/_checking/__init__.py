"""Holding saved results against the same results, worked out again."""
