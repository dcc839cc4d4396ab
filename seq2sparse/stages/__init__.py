"""One module for each stage. Each says what it reads, what it writes and what it holds in memory."""
