"""The NumPy and Arrow idioms that every layer uses."""
