"""Tells a limit that the system sets from the failure that it causes, which can look like damage or a bug."""

import errno
import re
import resource
from collections.abc import Iterator

from seq2sparse.errors import LimitError, Seq2SparseError
from seq2sparse.limits import MIB

# How the loader, zlib, zstd, Arrow and Python say it where they raise no MemoryError and give no errno.
_NO_MEMORY = re.compile(
    "failed to map segment|cannot map zero-fill|Cannot allocate memory|bad_alloc|Allocation error"
    "|insufficient memory|[Oo]ut of memory"
)
_NO_THREAD = re.compile("can't start new thread|Failed to launch worker thread")
_LEAST_TO_LOAD = {resource.RLIMIT_AS: 256 * MIB, resource.RLIMIT_DATA: 72 * MIB}
_MEMORY_LIMITS = {"ulimit -v": resource.RLIMIT_AS, "ulimit -d": resource.RLIMIT_DATA}


def memory_limit() -> str | None:
    """Such as "300 MiB (ulimit -v)", if each process has such a limit."""
    limits = [(size, name) for name, kind in _MEMORY_LIMITS.items() if (size := _soft(kind)) is not None]
    return f"{min(limits)[0] // MIB:,} MiB ({min(limits)[1]})" if limits else None


def require_room() -> None:
    """With too little, a library may end the process as it loads, and leave us no word to say."""
    for kind, least in _LEAST_TO_LOAD.items():
        if (size := _soft(kind)) is not None and size < least:
            raise LimitError(
                f"the system limits each process to {memory_limit()}, and NumPy and Arrow need "
                f"{least // MIB} MiB just to load: raise that limit"
            )


def limit_behind(error: BaseException) -> LimitError | None:
    """The error to report in place of `error`, if a limit caused it."""
    if isinstance(error, LimitError):
        return error
    causes, memory = list(_causes(error)), memory_limit()
    numbers = {cause.errno for cause in causes if isinstance(cause, OSError)}
    # Our own messages quote the user's text.
    text = " ".join(str(cause) for cause in causes if not isinstance(cause, Seq2SparseError))
    if _NO_THREAD.search(text) or isinstance(error, BlockingIOError):
        processes = _soft(resource.RLIMIT_NPROC)
        stacks = f", or on memory, {memory}" if memory else ""
        named = "a container's pids.max" if processes is None else f"ulimit -u is {processes:,}"
        return LimitError(
            f"the system refused another process or thread: raise its limit on processes ({named}){stacks}; "
            "or lower --workers"
        )
    if errno.EMFILE in numbers:
        return LimitError(
            f"the system allows only {_soft(resource.RLIMIT_NOFILE)} open files (ulimit -n): raise that limit"
        )
    if errno.ENOMEM in numbers or _NO_MEMORY.search(text) or any(isinstance(c, MemoryError) for c in causes):
        if memory:
            return LimitError(
                f"out of memory: the system limits each process to {memory}; "
                "raise that limit, or lower --memory"
            )
        return LimitError("out of memory: lower --memory or --workers, or run on a larger machine")
    return None


def _soft(kind: int) -> int | None:
    limit = resource.getrlimit(kind)[0]
    return None if limit == resource.RLIM_INFINITY else limit


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
