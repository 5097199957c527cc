"""Turn the failures that a file causes, and no others, into an `InputError` that names it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from helpers.errors import InputError


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's path before the message of an InputError, or of the system's refusal to open it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except OSError as error:
        raise InputError(f"{path}: it cannot be opened ({error}). Close it elsewhere, or check your rights.") from error


@contextmanager
def library_failures(*kinds: type[Exception]) -> Iterator[None]:
    """Take a failure of these `kinds`, or else of any kind, for damage to the file.

    A library may raise anything on a damaged file. So put only its own calls inside, or a bug of ours would be
    blamed on the file too.
    """
    try:
        yield
    except (InputError, MemoryError, ImportError):
        raise
    except kinds or Exception as error:  # noqa: B030
        raise InputError(f"it cannot be read ({error}). Check that it is whole, or export it again.") from error
