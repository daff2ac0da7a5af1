"""What helps a model to drive the calculator: hints on its calls, and a search for names."""
