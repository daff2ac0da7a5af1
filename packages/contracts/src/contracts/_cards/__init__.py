"""What a model is: its card, its prices, and where its requests go."""
