"""Which answers hit, and what they weigh."""
