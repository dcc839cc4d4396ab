import signal


def pytest_configure():
    """A shell starts a job in the background with SIGINT ignored, and our children would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
