"""A board read from its folder, with no engine."""
