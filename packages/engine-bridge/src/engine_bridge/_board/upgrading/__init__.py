"""A new board from an old one: on the installed engine, or with rulings."""
