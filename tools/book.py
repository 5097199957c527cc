"""Building the book: a static site of the committed notebooks, the docs and the API reference. Nothing is executed."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tools.notebooks import ROOT

# The pages keep their places in the repository, so that one relative link works there, in JupyterLab and in the book.
# The source files are there for the links that point at them.
SOURCES = (
    *("README.md", "CHANGELOG.md", "CITATION.cff", "LICENSE", "data/README.md"),
    *("notebooks/*.ipynb", "docs/*.md", "docs/*.rst", "figures/*.png", "helpers/**/*.py", "tools/**/*.py"),
)
SETTINGS = ROOT / "docs" / "book"


def build(target: Path = ROOT / "output" / "book", root: Path = ROOT) -> Path:
    """Build the book of the checkout at `root` into the folder `target`, and return its first page.

    A link to a missing page or heading fails the build, and leaves an earlier book as it was.
    """
    with tempfile.TemporaryDirectory() as name:
        sources, site = Path(name) / "sources", Path(name) / "built" / "html"
        sources.mkdir()
        for pattern in SOURCES:
            for file in root.glob(pattern):
                copy = sources / file.relative_to(root)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
        shutil.copyfile(root / SETTINGS.relative_to(ROOT) / "index.md", sources / "index.md")
        options = ["-q", "-W", "--keep-going", "-c", str(SETTINGS), "-d", str(Path(name) / "cache")]
        subprocess.run([sys.executable, "-m", "sphinx", *options, str(sources), str(site)], check=True)
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(site, target)
    return target / "index.html"
