"""What can be done with a finished run: read it as a matrix, export it, and measure it."""
