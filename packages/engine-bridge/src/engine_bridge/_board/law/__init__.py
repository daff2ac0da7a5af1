"""A change of law on a board: its file, what it moves, and that none goes unstated."""
