"""Rulings: what a board does about a reference that another reading of its prompt moves."""
