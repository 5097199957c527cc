"""What users type into a notebook's parameters cell."""

import os
from pathlib import Path

from helpers.errors import InputError


def starting_folder() -> Path:
    """Where a user's relative paths start: the folder in which they typed ``run.py lab``, or the working directory."""
    return Path(os.environ.get("HELPERS_CALLER_FOLDER") or Path.cwd())


def typed_path(text: str | os.PathLike[str], parameter: str, *, must_exist: bool = True) -> Path:
    """The path that a user typed as a notebook's `parameter`, meaning the same in JupyterLab as in the terminal.

    Args:
        text: The path. A relative one starts at `starting_folder`.
        parameter: The parameter's name, for the message of a refusal.
        must_exist: Whether to refuse a path at which there is nothing.
    """
    text = str(text)
    if any(character < " " for character in text):
        raise InputError(
            f"{parameter} is {text!r}, in which Python took a backslash for the start of a special character. "
            "Write the path with forward slashes."
        )
    path = starting_folder() / Path(text).expanduser()
    if must_exist and not os.path.exists(path):
        raise InputError(f"{parameter}: there is no {path.name} in {path.parent}. Check the path.")
    return path
