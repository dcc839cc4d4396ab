"""The stages of `cooccur`. `jobs/pair_pipeline.py` calls them in order."""
