"""Reading runs and writing their results."""
