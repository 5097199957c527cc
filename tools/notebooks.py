"""Executing notebooks, and refreshing the committed ones."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from unittest import mock

import nbformat
import papermill
from nbformat import NotebookNode

from helpers.atomic import replacing
from helpers.errors import InputError

ROOT = Path(__file__).resolve().parents[1]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
WIDGET = "application/vnd.jupyter.widget-view+json"


def read(path: Path) -> NotebookNode:
    return nbformat.read(path, as_version=4)


def execute(
    path: Path, target: Path, parameters: Mapping[str, Any], environment: Mapping[str, str], **options: Any
) -> NotebookNode:
    """Run a notebook with papermill into `target`, with extra variables in the kernel's environment."""
    with mock.patch.dict(os.environ, environment):
        return papermill.execute_notebook(
            path,
            target,
            dict(parameters),
            kernel_name="python3",
            progress_bar=False,
            request_save_on_cell_execute=False,
            extra_arguments=["--IPKernelApp.log_level=CRITICAL", "--HistoryManager.enabled=False"],
            **options,
        )


def accepted(path: Path, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `parameters` that the notebook has."""
    known = papermill.inspect_notebook(path)
    return {name: value for name, value in parameters.items() if name in known}


def run_quick(path: Path, folder: Path, timeout: int = 300) -> NotebookNode:
    """Run the quick profile on simulated data into `folder`, drawing both ends of every slider."""
    wanted = {"profile": "quick", "dataset": "simulated", "output": str(folder / "output")}
    environment = {"HELPERS_CHECK_SLIDERS": "1", "HELPERS_PROGRESS": "0", "PUMP_DATA": str(folder)}
    return execute(path, folder / path.name, accepted(path, wanted), environment, cwd=folder, execution_timeout=timeout)


def outputs(notebook: NotebookNode) -> Iterator[NotebookNode]:
    return (output for cell in notebook.cells for output in cell.get("outputs", []))


def marks(notebook: NotebookNode, key: str) -> list[Any]:
    """What the notebook's outputs carry under `key` in their metadata."""
    return [output.metadata[key] for output in outputs(notebook) if key in output.get("metadata", {})]


def key_numbers(notebook: NotebookNode) -> dict[str, float]:
    return {name: value for numbers in marks(notebook, "key_numbers") for name, value in numbers.items()}


def code_digest(notebook: NotebookNode) -> str:
    code = "\0".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
    return hashlib.sha256(code.encode()).hexdigest()


def tidy(notebook: NotebookNode) -> NotebookNode:
    """Drop what differs from run to run, and the widgets. Record which code the outputs came from."""
    notebook.cells = [cell for cell in notebook.cells if "injected-parameters" not in cell.metadata.get("tags", [])]
    for cell in notebook.cells:
        cell.metadata = {"tags": cell.metadata["tags"]} if cell.metadata.get("tags") else {}
    for count, cell in enumerate((cell for cell in notebook.cells if cell.cell_type == "code"), 1):
        cell.execution_count = count
        for output in cell.outputs:
            output.get("data", {}).pop(WIDGET, None)
            if "execution_count" in output:
                output.execution_count = count
    notebook.metadata = {
        "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
        "language_info": {"name": "python"},
        "outputs_from": code_digest(notebook),
    }
    return notebook


def refresh(path: Path, parameters: Mapping[str, Any], figures: Path = ROOT / "figures") -> None:
    """Replace a notebook's outputs and saved figures, unless that would lose outputs from real recordings."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        environment = {"HELPERS_FIGURES": name, "HELPERS_PROGRESS": "0"}
        fresh = execute(path, folder / path.name, parameters, environment, cwd=folder)
        if lost := set(marks(read(path), "real_data")) - set(marks(fresh, "real_data")):
            raise InputError(
                f"{path.name} was left as it is: its outputs come from {', '.join(sorted(lost))}, which this run did "
                "not use. Point PUMP_DATA at those recordings; data/README.md says how to get them."
            )
        with replacing(path) as draft:
            nbformat.write(tidy(fresh), draft)
        for figure in folder.glob("*.png"):
            with replacing(figures / figure.name) as draft:
                shutil.copyfile(figure, draft)
