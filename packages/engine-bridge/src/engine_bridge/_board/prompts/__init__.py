"""What a model is asked: a board's own prompts, or ones rendered from its households."""
