"""PolicyEngine as a fast calculator, and boards of households."""
