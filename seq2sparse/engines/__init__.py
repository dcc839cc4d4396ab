"""Where tasks run: on this machine, or on Spark. An engine knows nothing about text."""
