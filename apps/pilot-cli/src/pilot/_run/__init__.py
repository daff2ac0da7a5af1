"""Starting a run: its arm, its directory and its manifest."""
