"""Plain text: its compression, its charset and its lines."""
