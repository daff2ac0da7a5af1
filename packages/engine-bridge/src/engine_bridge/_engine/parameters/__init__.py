"""The law's parameters in a loaded engine: changing them, and seeing which are read."""
