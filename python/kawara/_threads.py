"""The number of threads that render."""

import os

from . import _arguments as check
from . import _native

MAX_THREADS = 1024

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_native.forget_threads)


def get_num_threads() -> int:
    """Return the number of threads that this process renders with."""
    return _native.thread_count()


def set_num_threads(count: int | None) -> None:
    """Set the number of threads that this process renders with. It never changes a picture.

    The default, `None`, is one for each core that the process's CPU affinity and its container allow.
    """
    _native.set_thread_count(0 if count is None else check.integer("count", count, 1, MAX_THREADS))
