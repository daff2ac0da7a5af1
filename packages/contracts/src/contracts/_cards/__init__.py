"""What a model is: its card, and where its requests go."""
