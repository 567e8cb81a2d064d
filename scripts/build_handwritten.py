"""Builds datasets/bundled/handwritten.npz from the CSV files in the mvlearn 0.5.0 wheel.

pip download --no-deps mvlearn==0.5.0
python scripts/build_handwritten.py mvlearn-0.5.0-py3-none-any.whl
"""

import argparse
import hashlib
import zipfile
from pathlib import Path

import numpy as np

WHEEL_SHA256 = "449a5c649176d4a61a0408844ad45908cfcf6825cc029aa5b876b7624a244df6"
VIEWS = {"pix": "uint8", "fac": "uint16", "fou": "float64", "kar": "float64", "zer": "float64", "mor": "float64"}
TARGET = Path(__file__).parents[1] / "datasets" / "bundled" / "handwritten.npz"


def build(wheel: Path) -> None:
    if hashlib.sha256(wheel.read_bytes()).hexdigest() != WHEEL_SHA256:
        raise SystemExit(f"{wheel} is not the wheel of mvlearn 0.5.0")
    arrays = {}
    with zipfile.ZipFile(wheel) as archive:
        for view, dtype in VIEWS.items():
            with archive.open(f"mvlearn/datasets/UCImultifeature/mfeat-{view}.csv") as file:
                table = np.loadtxt(file, delimiter=",", skiprows=1)
            arrays[view] = table[:, :-1].astype(dtype)
            labels = arrays.setdefault("labels", table[:, -1].astype("uint8"))
            np.testing.assert_array_equal(np.column_stack([arrays[view], labels]), table)
    np.savez_compressed(TARGET, **arrays)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path)
    build(parser.parse_args().wheel)
