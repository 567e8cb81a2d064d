"""Write random files in the format and size of INRIA's VOC 2007 features, to time the AP table without them.

    python scripts/voc_sized_files.py VOCdevkit/VOC2007/ImageSets/Main DIR
    python -m benchmark run --suite voc --dataset voc07 --data-dir DIR

Only the labels are real. An AP from these files says nothing about VOC.
"""

import argparse
import shutil
import tomllib
from importlib.resources import files
from pathlib import Path

import numpy as np

from benchmark.baselines.classifiers.descriptors import kind
from benchmark.datasets.readers.voc import IMAGE_SETS, RANDOM_FOLDER, VECTORS

# For each kind of view, its files' suffix and its share of non-zero entries in Corel5k.
FORMATS = {"words": (".hvecs", 0.4), "colour": (".hvecs32", 0.07), "vector": (".fvec", 1.0), "tags": (".txt", 0.007)}
NUISANCES = 30  # factors that the views share and the labels do not explain


def random_view(factors: np.ndarray, width: int, density: float, rng: np.random.Generator) -> np.ndarray:
    """Non-negative values that depend on the factors, with some columns far more often filled than others."""
    scores = factors @ rng.standard_normal((factors.shape[1], width), np.float32) / factors.shape[1] ** 0.5
    scores += rng.standard_normal(width, np.float32) + rng.standard_normal(scores.shape, np.float32)
    return (scores - np.quantile(scores[::10], 1 - density)).clip(0)


def write(path: Path, rows: np.ndarray) -> None:
    if path.suffix == ".txt":
        np.savetxt(path, rows > 0, "%d")
        return
    length, value = VECTORS[path.suffix]
    records = np.empty(len(rows), [("length", length), ("values", value, rows.shape[1:])])
    records["length"], records["values"] = rows.shape[1], rows if path.suffix == ".fvec" else np.ceil(4 * rows**2)
    records.tofile(path)


def main(image_sets: Path, out: Path) -> None:
    card = tomllib.loads((files("benchmark.datasets") / "cards" / "voc07.toml").read_text("utf-8"))
    folder = out / "voc07" / RANDOM_FOLDER
    labels_folder = out / "voc07" / "ImageSets" / "Main"
    folder.mkdir(parents=True)
    labels_folder.mkdir(parents=True)
    labels = {}
    for split, voc_split in IMAGE_SETS.items():
        lists = [image_sets / f"{name}_{voc_split}.txt" for name in card["class_names"]]
        labels[split] = np.array([np.loadtxt(path, usecols=1) > 0 for path in lists]).T
        for path in lists:
            shutil.copyfile(path, labels_folder / path.name)
    rng = np.random.default_rng(0)
    positive = np.vstack(list(labels.values()))
    factors = np.hstack([positive, rng.standard_normal((len(positive), NUISANCES))], dtype=np.float32)
    for name, width in zip(card["views"], card["widths"], strict=True):
        suffix, density = FORMATS[kind(name)]
        parts = np.split(random_view(factors, width, density, rng), [len(labels["train"])])
        for split, rows in zip(IMAGE_SETS, parts, strict=True):
            write(folder / f"pascal07_{split}_{name}{suffix}", rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("image_sets", type=Path, help="VOC 2007's ImageSets/Main folder")
    parser.add_argument("out", type=Path, help="a new folder, to use as --data-dir")
    arguments = parser.parse_args()
    if not (arguments.image_sets / "aeroplane_trainval.txt").is_file():
        parser.error(f"{arguments.image_sets} is not VOC's ImageSets/Main: it has no aeroplane_trainval.txt")
    if (arguments.out / "voc07").exists():
        parser.error(f"{arguments.out / 'voc07'} exists, and random files must not mix with it; name a new folder")
    main(arguments.image_sets, arguments.out)
