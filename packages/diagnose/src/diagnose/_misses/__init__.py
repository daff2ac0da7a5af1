"""Each miss with its category, its causes and a sentence."""
