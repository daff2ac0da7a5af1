"""One conversation for every provider, as a state machine that does no I/O."""
