"""JupyterLab, set up for reading the book."""

import os
import sys
from pathlib import Path
from typing import Any

from tools.notebooks import ROOT, drop_widgets


def command(root: Path = ROOT) -> list[str]:
    """The command that serves all of `root`, so that links to docs/ work, and starts among the notebooks."""
    return [
        sys.executable,
        "-m",
        "jupyterlab",
        f"--ServerApp.root_dir={root}",
        f"--FileContentsManager.preferred_dir={root / 'notebooks'}",
        "--FileContentsManager.pre_save_hook=tools.lab.save_without_widgets",
    ]


def environment() -> dict[str, str]:
    """The variables for that command. Its kernels inherit them."""

    def before(variable: str, folder: Path) -> str:
        return os.pathsep.join(filter(None, [str(folder), os.environ.get(variable)]))

    return os.environ | {
        "HELPERS_CALLER_FOLDER": str(Path.cwd()),  # Relative paths in notebook 00 start here, as in the terminal.
        "JUPYTER_CONFIG_PATH": before("JUPYTER_CONFIG_PATH", ROOT / "tools" / "jupyter"),  # Markdown opens rendered.
        "PYTHONPATH": before("PYTHONPATH", ROOT),
    }


def save_without_widgets(model: dict[str, Any], **_: Any) -> None:
    """JupyterLab calls this before it saves a file. A saved widget would show as an error when the file is reopened."""
    if model["type"] == "notebook":
        drop_widgets(model["content"])
