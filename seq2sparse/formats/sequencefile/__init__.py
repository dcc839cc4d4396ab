"""Hadoop's SequenceFile: the container, whatever its keys and values are."""
