"""A self-contained board from one of PolicyBench's run folders."""
