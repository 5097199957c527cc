"""Where the project keeps its files, whatever the working directory."""

import os
from pathlib import Path

from helpers.errors import InputError

PACKAGE = Path(__file__).resolve().parent


def _in_a_checkout() -> bool:
    return (PACKAGE.parent / "notebooks").is_dir() and (PACKAGE.parent / "run.py").is_file()


def project_folder() -> Path:
    """The checkout that this package lies in. An installed wheel has none, and uses the working directory."""
    return PACKAGE.parent if _in_a_checkout() else Path.cwd()


def data_folder() -> Path:
    """The folder of public recordings: ``PUMP_DATA``, or else ``data/``."""
    return Path(os.environ.get("PUMP_DATA") or project_folder() / "data").expanduser()


def results_folder() -> Path:
    """The stored results that come with the project: ``data/results/``, or its copy inside an installed wheel.

    The wheel's copy is only for reading. What a user computes belongs under `project_folder`.
    """
    return PACKAGE.parent / "data" / "results" if _in_a_checkout() else PACKAGE / "results"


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
