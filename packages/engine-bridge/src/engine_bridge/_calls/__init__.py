"""A call of the calculator: reading and checking its arguments, and the shape of its result."""
