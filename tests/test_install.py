"""The README's few lines, run on a wheel that is installed outside the checkout."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import soundfile

import helpers as hp

ROOT = Path(__file__).parents[1]


def test_an_installed_wheel_runs_the_readme(tmp_path):
    site = tmp_path / "site"
    offline = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation"]
    subprocess.run([sys.executable, "-m", "pip", "install", *offline, "--target", site, ROOT], check=True)
    sources = [path for path in (ROOT / "helpers").rglob("*.*") if "__pycache__" not in path.parts]
    assert [path for path in sources if not (site / path.relative_to(ROOT)).exists()] == []

    for r in hp.simulate("pump", per_class=7, duration=0.4).where(lambda r: r.label in ("healthy", "cavitation")):
        path = tmp_path / ("new" if r.name.endswith("7") else f"labelled/{r.label}") / f"{r.name}.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, r.x, int(r.fs), "FLOAT")
    lines = "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S))
    code = f"{lines}\nimport sys\nassert hp.__file__.startswith({str(site)!r}) and 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)}, check=True)
    assert pd.read_csv(tmp_path / "output" / "diagnoses.csv")["nearest"].tolist() == ["cavitation", "healthy"]
    assert "data:image/png" in (tmp_path / "output" / "report.html").read_text("utf-8")
