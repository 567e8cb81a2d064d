"""The software and the machine that produced a result."""

import json
import platform
import subprocess
import sys
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

LIBRARIES = ("mvbench", "numpy", "scipy", "scikit-learn", "torch", "pytorch-lightning", "numba")


@cache
def environment() -> dict[str, str]:
    found = {"python": platform.python_version(), "machine": f"{platform.system()} {platform.machine()}"}
    for name in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


@cache
def processor(device: str) -> str:
    if device == "cuda":
        return str(sys.modules["torch"].cuda.get_device_name())
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


@cache
def commit() -> str:
    """The checkout's commit, or the one that pip installed."""
    root = Path(__file__).parents[1]
    with suppress(OSError, subprocess.CalledProcessError, metadata.PackageNotFoundError, KeyError):
        if (root / ".git").exists():
            command = ["git", "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"]
            return subprocess.run(command, cwd=root, capture_output=True, text=True, check=True).stdout.strip()
        origin = json.loads(metadata.distribution("mvbench").read_text("direct_url.json") or "{}")
        return str(origin["vcs_info"]["commit_id"][:12])
    return "unknown"
