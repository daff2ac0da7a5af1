"""What a model's requests cost, and the most that they can cost."""
