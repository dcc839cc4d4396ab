"""Term ids that stay put from run to run: those of an earlier run, of a vocabulary, or of a hash."""
