"""Other readings of a prompt, and the results that they move."""
