"""The commands that Mahout's scripts call beside seq2sparse. Each streams its input in one process."""
