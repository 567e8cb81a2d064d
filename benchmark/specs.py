"""The notation `name[option=value,…]`, for methods and datasets."""

import ast
import hashlib
import json
import re
from pathlib import Path
from typing import Any

from benchmark.messages import UsageError

WORDS = {"true": True, "false": False, "none": None}


def parse(spec: str) -> tuple[str, dict[str, str]]:
    """The name, and each option's text."""
    match = re.fullmatch(r"(.+?)\s*\[\s*(\w+\s*=.*?|)[\s,]*\]", spec.strip(), re.DOTALL)
    if not match:
        return spec.strip(), {}
    options: dict[str, str] = {}
    # Only a comma before `name=` starts an option, so lists and paths may hold commas.
    for part in filter(None, re.split(r",\s*(?=\w+\s*=)", match[2])):
        name, text = map(str.strip, part.split("=", 1))
        if name in options or not text:
            raise UsageError(f"{spec}: give {name} exactly one value, as in name[{name}=value].")
        options[name] = text
    return match[1], options


def stem(spec: str) -> str:
    """What a dataset is called: `data/mine.mat[views=a+b]` is `mine`."""
    return Path(parse(spec)[0]).stem


def value(text: str) -> Any:
    """A number, a list, true, false or none; anything else is text."""
    try:
        return WORDS[text.lower()] if text.lower() in WORDS else json.loads(json.dumps(ast.literal_eval(text)))
    except ValueError, SyntaxError, TypeError:
        return text


def text_of(given: Any) -> str:
    """What `value` reads back as the same. TOML has no null, so the text none stands for it."""
    is_word = isinstance(given, str) and re.fullmatch(r"[\w./-]+", given) and value(given) in (given, None)
    return given if is_word else repr(given)


def written(name: str, options: dict[str, str]) -> str:
    return f"{name}[{','.join(f'{option}={text}' for option, text in options.items())}]" if options else name


def slug(text: str) -> str:
    """A file name that is safe everywhere, and that differs for different texts."""
    safe = re.sub(r"[^a-z0-9_]+", "-", text.lower()).strip("-")[:60]
    return safe if safe == text else f"{safe}-{digest(text)[:6]}".lstrip("-")


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()[:32]


def as_list(given: Any) -> list[Any]:
    """An option that takes several values may be given one, or None."""
    if given is None:
        return []
    return list(given) if isinstance(given, list | tuple) else [given]
