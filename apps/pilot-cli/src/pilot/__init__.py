"""Run PolicyBench's tool pilot and boundary experiments."""
