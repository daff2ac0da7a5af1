"""Putting a protocol to a model: the requests, the budget and the class of each reply."""
