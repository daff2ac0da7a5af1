"""What a run writes down, and the states and records that follow from it."""
