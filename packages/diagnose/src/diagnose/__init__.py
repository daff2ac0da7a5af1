"""Score a model's answers and explain each miss."""
