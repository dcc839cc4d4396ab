"""What works on a finished run: `load`, `export`, `stats`, and Mahout's other commands."""
