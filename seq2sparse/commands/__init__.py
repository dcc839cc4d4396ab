"""One module for each command word, each with a click command called `command`."""
