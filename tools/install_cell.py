# On a bare kernel, as on Colab or Binder, this cell installs the project's package.
import importlib.util
import os
import subprocess
import sys
from pathlib import Path

# The project's folder or wheel, as a path or an address. A checkout is found unaided.
package_source = os.environ.get("HELPERS_SOURCE", "")

package_spec = importlib.util.find_spec("helpers")
if package_spec is None or package_spec.origin is None:
    for parent in (Path.cwd(), *Path.cwd().parents):
        if (parent / "helpers" / "display" / "notebook.py").is_file():
            package_source = package_source or str(parent)
    if not package_source:
        raise ModuleNotFoundError(
            "The project's package is not installed. Set package_source in this cell "
            "to the path or address of the project's folder or wheel, and run it again."
        )
    if "://" not in package_source:
        package_source = Path(package_source).expanduser().resolve().as_uri()
    wanted = f"vmd-pump-diagnosis[notebooks] @ {package_source}"
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", wanted], check=True)
    importlib.invalidate_caches()
