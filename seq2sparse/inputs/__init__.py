"""From paths to documents: finding the files, cutting them into splits, and reading each kind."""
