"""Work spread over plain Python threads, for kernels that release the GIL.

Unlike numba's own parallel loops, these survive a fork and may be entered from several threads at once.
"""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import numba

T = TypeVar("T")
R = TypeVar("R")

_NAME = "helpers-worker"


def thread_count() -> int:
    """numba's number of threads: that of ``numba.set_num_threads``, else ``NUMBA_NUM_THREADS``, else every core."""
    try:
        numba.threading_layer()
    except ValueError:  # Nobody has set a number, and asking for it would start numba's own pool.
        return numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    return numba.get_num_threads()


@cache
def _pool(count: int, process: int) -> ThreadPoolExecutor:
    """Threads that stay, since starting them costs as much as a short task. A forked `process` gets its own."""
    return ThreadPoolExecutor(count, _NAME)


def map_threads(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """`function` of each item, in order. Inside another `map_threads` it runs serially, so threads never multiply."""
    nested = threading.current_thread().name.startswith(_NAME)
    if nested or len(items) < 2 or thread_count() == 1:
        return [function(item) for item in items]
    return list(_pool(thread_count(), os.getpid()).map(function, items))
