"""What Mahout's scripts call around the main job: seqdirectory, seqdumper, vectordump, rowid and split.

Each streams its input in one process.
"""
