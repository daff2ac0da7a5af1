"""How a run went, apart from its answers: its calls, its searches and its usage."""
