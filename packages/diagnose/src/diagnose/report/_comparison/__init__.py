"""The page of runs side by side, and its screen."""
