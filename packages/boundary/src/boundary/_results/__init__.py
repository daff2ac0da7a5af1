"""Receipts, and the counts and statistics that they add up to."""
