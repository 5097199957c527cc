"""Where the project keeps its files, whatever the working directory."""

import os
from pathlib import Path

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
