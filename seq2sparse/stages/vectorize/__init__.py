"""The stages of the main job and `transform`. `jobs/vector_pipeline.py` calls them in order."""
