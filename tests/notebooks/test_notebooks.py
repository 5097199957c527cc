import json
from pathlib import Path

import pytest

from tests.notebooks.checks import check_answers, check_chapter, check_committed, check_numbers
from tools.notebooks import NOTEBOOKS, ROOT, read, run_quick

each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def stored_files():
    paths = [*(ROOT / "data" / "results").rglob("*.*"), *(ROOT / "figures").glob("*.*")]
    return {path: path.read_bytes() for path in paths}


@each_notebook
def test_quick_profile_gives_the_stored_numbers(path, tmp_path):
    before = stored_files()
    expected = json.loads((Path(__file__).parent / "expected" / f"{path.stem}.json").read_text())
    notebook = run_quick(path, tmp_path)
    check_numbers(notebook, expected)
    check_answers(notebook)
    assert stored_files() == before


@each_notebook
def test_committed_notebook_is_current_and_readable(path):
    notebook = read(path)
    check_committed(notebook)
    if not path.name.startswith("00"):
        check_chapter(notebook)


def test_every_stored_set_of_numbers_has_its_notebook():
    stored = sorted(path.stem for path in (Path(__file__).parent / "expected").glob("*.json"))
    assert stored and stored == [path.stem for path in NOTEBOOKS]
