"""The figures that a model states, from its explanation or its worksheet."""
