"""Settings for a process that is ours alone: a worker, or the command. They precede NumPy's import."""

import contextlib
import ctypes
import os
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def tune_process() -> None:
    # There is one process for each core already, and no linear algebra.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # With one allocator, what Arrow frees NumPy can use, so the peak is not the sum of two peaks.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # The threads that feed the workers should not wait long behind the one that computes.
    sys.setswitchinterval(0.0005)
    # By default glibc hands each large temporary array back to the kernel, and faults it in again.
    with contextlib.suppress(AttributeError):
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 64 << 20)
