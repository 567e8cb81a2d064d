"""A rerunnable benchmark for multi-view representation learning."""

from pathlib import Path

# In a checkout, models/, baselines/ and datasets/ lie beside this folder; installed, they lie inside it.
if not (Path(__file__).parent / "models").is_dir():
    __path__.append(str(Path(__file__).parents[1]))
