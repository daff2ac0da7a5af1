"""The audit of a board: which references its prompts do not determine."""
