"""Charts: their series as data, and their drawing by matplotlib."""
