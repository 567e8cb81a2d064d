"""What goes wrong with data, in words meant for the user."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager


class DataError(ValueError):
    """Data that cannot be used. The message names the file, the view, the cause and the fix."""


class DataMissing(DataError):
    """A card's data is not on this machine. The message says how to get it."""


@contextmanager
def reading(name: object) -> Iterator[None]:
    """Puts the file's name before any complaint about it."""
    try:
        yield
    except DataError as error:
        raise type(error)(f"{name}: {error}") from error.__cause__
    except MemoryError as error:
        raise DataError(f"{name}: too large for this machine's memory. Keep fewer samples or features.") from error
    except PermissionError as error:
        raise DataError(f"{name}: no permission to open {error.filename}.") from error
    except FileNotFoundError as error:
        raise DataError(f"{name}: {error.filename} is gone, or is a link to a file that is.") from error


@contextmanager
def decoding(kind: str) -> Iterator[None]:
    """Wraps a third-party parser: on damaged bytes these raise almost any type."""
    try:
        yield
    except DataError, MemoryError, PermissionError:
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0][:100] or type(error).__name__
        raise DataError(f"truncated, damaged or not {kind} ({cause}). Copy or save it again.") from error


def some(items: Sequence[object], limit: int = 6) -> str:
    """The first few items, for a message."""
    shown = ", ".join(map(str, items[:limit]))
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit:,} more"
