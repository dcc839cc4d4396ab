"""A finished output folder: its files, and the manifest `_run.json` that describes it."""
