"""The three jobs: their stages in order, and what surrounds a run. Start reading at `start.py`."""
