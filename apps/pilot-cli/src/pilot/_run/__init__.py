"""Arms and studies: from a file or flags to the cells that `contracts` runs, and back."""
