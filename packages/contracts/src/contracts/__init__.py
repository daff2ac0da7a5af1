"""Talk to any model, under an answer contract and a hard budget."""
