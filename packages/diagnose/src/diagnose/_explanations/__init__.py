"""Explaining an answer that was worked out by hand: a reader proposes, and the engine checks."""
