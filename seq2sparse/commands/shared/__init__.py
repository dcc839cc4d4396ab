"""What the commands share: Mahout's style of options, progress, and the closing summary."""
