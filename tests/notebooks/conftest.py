import json
import secrets
import shutil
import subprocess
import time

import nbformat
import pytest
from nbformat.sign import NotebookNotary

from tools import lab
from tools.notebooks import ROOT, tidy

SET_UP = """
from helpers.display import announce, begin, checking, explore, keep, panels
begin(profile)

def draw(k):
    figure, ax = panels(size=(3, 2))
    ax.plot([0, 1 / k])
    return figure
"""

BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
LOOPBACK_ONLY = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
PATIENCE_MS = 240_000


@pytest.fixture
def small_notebook(tmp_path):
    """Writes a notebook with the usual first cells, then the given ones. A source that starts with < is Markdown."""

    def write(*sources):
        cells = [
            nbformat.v4.new_markdown_cell(source) if source.startswith("<") else nbformat.v4.new_code_cell(source)
            for source in ['profile = "standard"\nreal = True  # Whether the data is real.', SET_UP, *sources]
        ]
        cells[0].metadata["tags"] = ["parameters"]
        path = tmp_path / "notebooks" / "small.ipynb"
        path.parent.mkdir(exist_ok=True)
        nbformat.write(tidy(nbformat.v4.new_notebook(cells=cells)), path)
        return path

    return write


class JupyterLab:
    """A browser's `page` on a JupyterLab of our own, which serves `root`."""

    def __init__(self, page, root, address, token):
        self.page, self.root, self._address, self._token = page, root, address, token

    def open(self, name):
        """Load the page afresh with one notebook of ``root/notebooks``, and wait for its kernel."""
        self.page.goto(f"{self._address}/lab/tree/notebooks/{name}?reset&token={self._token}")
        self.page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'"
        )

    def do(self, command):
        """Run one of JupyterLab's commands, such as "notebook:run-all-cells", and wait until it has finished."""
        self.page.evaluate("async command => { await window.jupyterapp.commands.execute(command) }", command)

    def trust(self, path):
        """Sign a notebook that the test has changed, as saving it in JupyterLab would."""
        notary = NotebookNotary(data_dir=str(self.root / ".jupyter" / "data"))
        notary.sign(nbformat.read(path, as_version=4))
        notary.store.close()

    def shut_down(self):
        """End the kernels, and close the documents."""
        self.page.evaluate("async () => { await window.jupyterapp.serviceManager.sessions.shutdownAll() }")
        self.page.goto("about:blank")


@pytest.fixture
def jupyterlab(tmp_path, monkeypatch):
    """JupyterLab as `run.py lab` starts it from `tmp_path`, on copies of the notebooks and docs, without recordings."""
    if BROWSER is None:
        pytest.skip("no Chromium or Chrome on the PATH")
    from playwright.sync_api import sync_playwright

    for folder in ("notebooks", "docs"):
        shutil.copytree(ROOT / folder, tmp_path / folder, dirs_exist_ok=True)
    private = tmp_path / ".jupyter"
    settings = private / "settings" / "@jupyterlab" / "notebook-extension"
    settings.mkdir(parents=True)
    # Keep every cell in the page, so that a test finds those that are out of view.
    (settings / "tracker.jupyterlab-settings").write_text('{"windowingMode": "none"}')

    monkeypatch.chdir(tmp_path)
    token = secrets.token_hex()
    environment = lab.environment() | {
        "JUPYTER_DATA_DIR": str(private / "data"),
        "JUPYTER_RUNTIME_DIR": str(private / "run"),
        "JUPYTERLAB_SETTINGS_DIR": str(private / "settings"),
        "JUPYTERLAB_WORKSPACES_DIR": str(private / "workspaces"),
        "JUPYTER_TOKEN": token,
        "PUMP_DATA": str(tmp_path),
    }
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"]
    options += ["--LabApp.news_url=", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    options += ["--LabApp.extension_manager=readonly"]
    server = subprocess.Popen([*lab.command(tmp_path), *options], cwd=tmp_path / "notebooks", env=environment)
    try:
        address = f"http://127.0.0.1:{wait_for_port(server, private / 'run')}"
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=BROWSER, args=LOOPBACK_ONLY)
            page = browser.new_page(viewport={"width": 1280, "height": 900})
            page.set_default_timeout(PATIENCE_MS)
            yield JupyterLab(page, tmp_path, address, token)
    finally:
        server.terminate()
        server.wait(60)


def wait_for_port(server, runtime_folder):
    """The port that a starting server writes into its runtime folder."""
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while server.poll() is None and time.monotonic() < deadline:
        for path in runtime_folder.glob("jpserver-*.json"):
            if text := path.read_text():
                return json.loads(text)["port"]
        time.sleep(0.2)
    raise AssertionError("JupyterLab did not start")
