"""One module for each command, which reads as its steps."""

from pathlib import Path

OUT = Path("results/local")
REFERENCE = Path("results/reference")
