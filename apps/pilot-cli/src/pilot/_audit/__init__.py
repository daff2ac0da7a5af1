"""A board's audit as a page, and rulings tried on it as a screen."""
