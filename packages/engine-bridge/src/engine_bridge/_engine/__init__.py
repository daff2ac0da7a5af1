"""The engine's processes, and loading it in them."""
