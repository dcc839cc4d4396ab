"""What we write for other tools."""
