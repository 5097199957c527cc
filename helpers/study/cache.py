"""A cache on disk, through which the cells of a study share slow steps."""

from collections.abc import Callable
from functools import cache, partial, wraps
from pathlib import Path
from typing import Any

import joblib

from helpers.paths import project_folder
from helpers.study.recipes import recipe
from helpers.study.store import digest


class _Memory(joblib.Memory):
    """Knows a call by its `recipe`. joblib's own key names a class or an inner function, and misses an edit to it."""

    def cache(self, func: Callable[..., Any] | None = None, ignore: list[str] | None = None) -> Callable[..., Any]:
        if func is None:
            return partial(self.cache, ignore=ignore)
        stored = super().cache(_call, ignore=["function"])

        @wraps(func)
        def cached(*args: Any, **kwargs: Any) -> Any:
            counted = {name: kwargs[name] for name in sorted(kwargs) if name not in (ignore or ())}
            return stored(recipe([func, args, counted]), partial(func, *args, **kwargs))

        return cached


def _call(key: str, function: Callable[[], Any]) -> Any:
    return function()


@cache
def _package_digest() -> str:
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return digest([file.read_text(encoding="utf-8") for file in files if file.parent.name != "display"])


def shared_cache() -> joblib.Memory:
    """A `joblib.Memory` under ``.cache/``, for decompositions that several cells need.

    Use ``shared_cache().cache(function)`` or ``pipeline.set_params(memory=shared_cache())``. A result is reused only
    for the same arguments, the same code of yours, and the same source of this package.
    """
    return _Memory(project_folder() / ".cache" / _package_digest(), verbose=0)
