"""Which files are a command's own, and so may be replaced and are never input; and which must be kept."""
