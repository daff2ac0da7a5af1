"""Many situations in one Simulation, where that is safe. Start with `sharing`."""
