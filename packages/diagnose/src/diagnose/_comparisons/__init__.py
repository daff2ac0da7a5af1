"""Runs side by side: who is ahead, by how much, and how many households it takes to tell."""
