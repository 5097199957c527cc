"""A notebook in a Python that has the libraries but not our package, as on Colab or Binder."""

import os
import shutil
import subprocess
import sysconfig
import venv
from pathlib import Path

import pytest

from tools.notebooks import INSTALL, ROOT, marks, read


@pytest.fixture
def bare_python(tmp_path):
    """Runs a new environment's Python, offline. It sees our libraries, but no editable install and no recordings."""
    home = tmp_path / "bare"
    venv.create(home, symlinks=os.name != "nt")  # A copy of conda's Python would not find conda's libraries.
    places = sysconfig.get_paths("venv", vars={"base": home, "platbase": home})
    Path(places["purelib"], "libraries.pth").write_text(sysconfig.get_path("purelib"))
    unwanted = ("PYTHONPATH", "PUMP_DATA", "HELPERS_SOURCE")
    environment = {name: value for name, value in os.environ.items() if name not in unwanted}
    # pip reads the second of these backwards: 0 turns build isolation off.
    environment |= {"PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0", "JUPYTER_PREFER_ENV_PATH": "1"}

    def run(*arguments, cwd=tmp_path, **variables):
        command = [Path(places["scripts"], "python"), *arguments]
        return subprocess.run(command, cwd=cwd, env=environment | variables, capture_output=True, text=True)

    return run


def test_a_chapter_installs_the_package_and_shows_its_stored_results(bare_python, tmp_path):
    shutil.copy(ROOT / "notebooks" / "01_signals.ipynb", tmp_path)
    arguments = ["-m", "papermill", "01_signals.ipynb", "ran.ipynb", "-p", "profile", "quick"]
    done = bare_python(*arguments, HELPERS_SOURCE=str(ROOT))
    assert done.returncode == 0, done.stderr
    assert "CWRU" in marks(read(tmp_path / "ran.ipynb"), "real_data")
    assert list((tmp_path / "bare").rglob("helpers/results/chapters/01_*.json"))


def test_the_checkout_around_a_notebook_is_installed_unasked(bare_python, tmp_path):
    done = bare_python("-c", f"{INSTALL}\nimport helpers\nprint(helpers.__file__)", cwd=ROOT / "notebooks")
    assert done.stdout.startswith(str(tmp_path / "bare")), done.stderr


def test_with_no_source_nothing_is_installed_and_the_message_says_what_to_give(bare_python, tmp_path):
    done = bare_python("-c", INSTALL)
    assert "Set package_source in this cell" in done.stderr
    assert not list((tmp_path / "bare").rglob("helpers"))
