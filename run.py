"""Diagnose recordings, test the project, open the notebooks, or refresh them.

    python run.py [-p NAME VALUE]...     run 00_diagnose; print the verdicts and where the report is
    python run.py test [PYTEST OPTION]... lint, types, unit tests and every notebook
    python run.py lab                    open JupyterLab on the notebooks
    python run.py refresh [NOTEBOOK]...  execute committed notebooks again, in place

The first use builds the environment in .venv.
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
# Where conda and venv put programs and libraries, on Windows and elsewhere.
PROGRAMS = os.pathsep.join(str(VENV / folder) for folder in ("bin", "Scripts", ".", "Library/bin"))


def python() -> str:
    """The environment's interpreter."""
    places = (VENV / "bin/python", VENV / "Scripts/python.exe", VENV / "python.exe")
    return str(next((place for place in places if place.exists()), places[0]))


def create() -> None:
    shutil.rmtree(VENV, ignore_errors=True)
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if conda:
        command = [conda, "env", "create", "--yes", "--quiet", "--prefix", str(VENV), "--file", "environment.yml"]
    elif sys.version_info < (3, 11):  # noqa: UP036 (this file runs before any environment exists)
        sys.exit("This needs Python 3.11 or later, or one of micromamba, mamba and conda on the PATH.")
    else:
        command = [sys.executable, "-m", "venv", str(VENV)]
    subprocess.run(command, cwd=ROOT, check=True)


def install() -> None:
    command = [python(), "-m", "pip", "install", "--quiet", "--editable", ".[notebooks,book,cluster,test]"]
    subprocess.run(command, cwd=ROOT, check=True)


def prepare() -> None:
    """Redo each step whose file has changed. A step is stamped once it has finished, so an interrupted one repeats."""
    for name, step, news in (
        ("environment.yml", create, "Building the environment in .venv. This happens once and takes a few minutes."),
        ("pyproject.toml", install, "Installing the package."),
    ):
        stamp = VENV / f"{name}.sha256"
        digest = hashlib.sha256(bytes(ROOT) + (ROOT / name).read_bytes()).hexdigest()
        if not (stamp.exists() and stamp.read_text() == digest):
            print(news, flush=True)
            step()
            stamp.write_text(digest)


def main(arguments: list[str]) -> int:
    if arguments[:1] in (["-h"], ["--help"]):
        print(__doc__)
        return 0
    try:
        prepare()
    except subprocess.CalledProcessError:
        sys.exit("The environment could not be built; the cause is above. Run the same command to try again.")
    environment = os.environ | {
        "PATH": PROGRAMS + os.pathsep + os.environ.get("PATH", ""),
        "PYTHONPATH": str(ROOT),
        "JUPYTER_PREFER_ENV_PATH": "1",
    }
    if "PUMP_DATA" in environment:  # Notebooks run in other folders.
        environment["PUMP_DATA"] = os.path.abspath(os.path.expanduser(environment["PUMP_DATA"]))
    try:
        return subprocess.call([python(), "-P", "-m", "tools.commands", *arguments], env=environment)
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
