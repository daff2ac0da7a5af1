"""The files of a board: reading them as users save them, and writing them whole."""
