"""Check the types and the direction of the imports. Both tools need the four folders as they are installed."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        package = Path(scratch, "benchmark")
        shutil.copytree(ROOT / "benchmark", package)
        for name in ("models", "baselines", "datasets"):
            shutil.copytree(ROOT / name, package / name)
        settings = ROOT / "pyproject.toml"
        types = ["mypy", "-n", "2", "--config-file", settings, "--cache-dir", ROOT / ".mypy_cache", "benchmark"]
        imports = ["lint-imports", settings, "--no-cache", "--no-logo"]
        codes = [subprocess.run(command, cwd=scratch).returncode for command in (types, imports)]
    sys.exit(max(codes))
