"""Marking an answer that was worked out by hand, as a teacher does."""
