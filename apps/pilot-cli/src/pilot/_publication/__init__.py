"""A run or a study as a folder that anyone can check."""
