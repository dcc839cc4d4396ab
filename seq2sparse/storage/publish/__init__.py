"""Replacing an earlier result safely: it stays whole until the new one is complete."""
