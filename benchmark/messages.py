"""How the harness speaks to its user."""

from collections.abc import Iterable
from difflib import get_close_matches

from rich.console import Console

# Names and paths hold brackets and colons, which rich would read as markup.
console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


class UsageError(ValueError):
    """A mistake that the user can put right. The message names the cause and the fix."""


class MethodFailed(RuntimeError):
    """The method raised, or returned something that is not a representation."""


def say(text: str) -> None:
    console.print(text)


def unknown(kind: str, name: str, known: Iterable[str], owner: str = "") -> UsageError:
    known = list(known)
    spelt = {each.lower(): each for each in known}
    hint = "".join(f" Did you mean {spelt[match]}?" for match in get_close_matches(name.lower(), spelt, 1))
    place = f" of {owner}" if owner else ""
    return UsageError(f"Unknown {kind} {name!r}{place}.{hint} Known: {', '.join(known) or 'none'}.")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def listed(names: Iterable[str]) -> str:
    *others, last = dict.fromkeys(names)
    return f"{', '.join(others)} and {last}" if others else last


def is_sigterm(error: BaseException) -> bool:
    """The command line turns SIGTERM into this exit, which must not pass for a fault in a user's code."""
    return isinstance(error, SystemExit) and error.code == 143


def cause(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".strip(": ")


def at_missing_rate(rate: float) -> str:
    return f" at missing rate {rate:g}" if rate else ""
