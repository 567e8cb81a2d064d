"""What a command replaces is kept, in OUT/replaced/<time>/, laid out as OUT is. So `report` can read it there."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from itertools import count, product
from pathlib import Path

from benchmark.atomic import atomically
from benchmark.messages import say
from benchmark.records.manifest import Manifest, Row


class Replaced:
    """The caller holds the folder's lock."""

    def __init__(self, out: Path) -> None:
        self.out = out

    @cached_property
    def folder(self) -> Path:
        stamp = datetime.now().strftime("%Y-%m-%d-%H%M%S")
        names = (f"{stamp}-{number}" if number > 1 else stamp for number in count(1))
        return next(folder for name in names if not (folder := self.out / "replaced" / name).exists())

    def move(self, paths: list[Path]) -> None:
        self.keep(paths)
        for path in paths:
            path.unlink(missing_ok=True)

    def keep(self, paths: list[Path]) -> None:
        for path in filter(Path.is_file, paths):
            copy = self.folder / path.relative_to(self.out)
            if not copy.exists():
                with atomically(copy) as partial:
                    shutil.copyfile(path, partial)

    @contextmanager
    def keeping(self, what: str, paths: list[Path]) -> Iterator[None]:
        """Keeps these small files if the block changes one."""
        before = {path: path.read_bytes() for path in paths if path.is_file()}
        try:
            yield
        finally:
            if any(path.read_bytes() != content for path, content in before.items()):
                for path, content in before.items():
                    with atomically(self.folder / path.relative_to(self.out)) as partial:
                        partial.write_bytes(content)
                say(f"{what} is kept in {self.folder}.")


def clash(earlier: Manifest, newer: list[Manifest]) -> str | None:
    """Why an earlier table cannot stand beside the newer ones: one name would mean two things."""
    for manifest in newer:
        same_protocol = manifest.table.protocol is earlier.table.protocol  # another is shown other labels and rows
        for new, old in product((row for row in manifest.rows if row.scores), earlier.rows):
            same_data = same_protocol and old.data.name == new.data.name
            if same_data and old.data.digest != new.data.digest:
                return f"other data under the name {old.data.name}"
            if old.method == new.method and _other_code(old, new):
                return f"other code, or other files, for {old.method}"
            same_rate = old.data.missing == new.data.missing
            if old.method == new.method and same_data and same_rate and _other_fits(old, new):
                return f"other fits of {old.method} on {old.data.name}"
    return None


def _other_code(old: Row, new: Row) -> bool:
    return bool(old.code and old.code != new.code) or _disagree(old.inputs, new.inputs)


def _other_fits(old: Row, new: Row) -> bool:
    return old.fit_key != new.fit_key or _disagree(old.outputs, new.outputs)


def _disagree(one: dict, other: dict) -> bool:
    return any(one[key] != other[key] for key in one.keys() & other.keys())
