"""Spreading many small, independent tasks over the processor's cores."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import joblib

from helpers.progress import progress

T = TypeVar("T")

FEWEST_TASKS = 40
"""Starting more processes takes a few seconds, which fewer tasks would not win back."""

MOST_CORES = 8


def map_on_cores(
    function: Callable[..., T], tasks: Sequence[tuple[Any, ...]], label: str, *, alone: bool = False
) -> Iterable[T]:
    """``function(*task)`` for each task, in order, under a progress bar. With `alone`, no other process is started."""
    n_jobs = 1 if alone or len(tasks) < FEWEST_TASKS else min(joblib.cpu_count(), MOST_CORES)
    in_parallel = joblib.Parallel(n_jobs, return_as="generator", max_nbytes=None)
    return progress(in_parallel(joblib.delayed(function)(*task) for task in tasks), label, len(tasks))
