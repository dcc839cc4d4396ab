"""The stages that both jobs use."""
