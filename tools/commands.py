"""The four commands of run.py."""

import argparse
import logging
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from papermill import PapermillExecutionError

from helpers.errors import InputError
from tools import lab, notebooks
from tools.notebooks import NOTEBOOKS, ROOT


def diagnose(parameters: dict[str, Any]) -> None:
    """Run the main notebook in the caller's folder, so that relative paths mean what they say."""
    with tempfile.TemporaryDirectory() as folder:
        streams = {"stdout_file": sys.stdout, "stderr_file": sys.stderr}
        notebooks.execute(NOTEBOOKS[0], Path(folder) / NOTEBOOKS[0].name, parameters, {}, **streams)


def test(options: list[str]) -> int:
    # Tests run side by side, so each keeps to one thread.
    threads = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    workers = ["--numprocesses=logical", "--maxprocesses=4", "--dist=worksteal"]
    checks = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["pytest", "-q", *workers, *options])
    codes = [subprocess.call([sys.executable, "-m", *check], cwd=ROOT, env=os.environ | threads) for check in checks]
    return int(any(codes))


def refresh(names: list[str], parameters: dict[str, Any]) -> None:
    chosen = []
    for name in names:
        found = [path for path in NOTEBOOKS if path.name.startswith(Path(name).name)]
        if not found:
            raise InputError(f"There is no notebook {name}. Give its number or its name, such as 02 or 02_vmd.")
        chosen += found
    if set(parameters) - {"recompute", "scheduler"}:
        raise InputError("Committed outputs use each notebook's defaults. refresh takes only recompute and scheduler.")
    for path in chosen or NOTEBOOKS:
        print(path.name, flush=True)
        notebooks.refresh(path, notebooks.accepted(path, parameters))


def _value(name: str, text: str) -> Any:
    """A number, True, False or None where the text is that. Where a name is expected, "007" and "1.10" stay text."""
    for kind in (int, float):
        try:
            if str(kind(text)) == text or name not in ("train", "recordings", "model", "output", "channel"):
                return kind(text)
        except ValueError:
            continue
    return {"True": True, "False": False, "None": None}.get(text, text)


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["test"]:
        return test(arguments[1:])
    if arguments[:1] == ["lab"]:
        return subprocess.call([*lab.command(), *arguments[1:]], cwd=ROOT / "notebooks", env=lab.environment())
    parser = argparse.ArgumentParser("python run.py", add_help=False)
    parser.add_argument("command", nargs="?", choices=["test", "lab", "refresh"])
    parser.add_argument("names", nargs="*", metavar="NOTEBOOK")
    parser.add_argument("-p", nargs=2, action="append", default=[], metavar=("NAME", "VALUE"))
    given = parser.parse_intermixed_args(arguments)
    parameters = {name: _value(name, text) for name, text in given.p}
    logging.getLogger("papermill").setLevel(logging.ERROR)
    try:
        if given.command == "refresh":
            refresh(given.names, parameters)
        elif given.command:
            parser.error(f"{given.command} must come first, and takes no -p")
        else:
            diagnose(parameters)
    except PapermillExecutionError as error:
        # An InputError names a cause in the input and its cure. Anything else is our fault and needs its traceback.
        sys.exit(f"Error: {error.evalue}" if error.ename in ("InputError", "MissingDataError") else str(error))
    except InputError as error:
        sys.exit(f"Error: {error}")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
