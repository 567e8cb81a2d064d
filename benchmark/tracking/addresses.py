"""The addresses of MLflow stores."""

import re
from pathlib import Path
from urllib.parse import quote, unquote

VIEW_TAG = "mlflow.sharedViewState."  # an experiment's saved view, which a link names by the rest of its key


def sqlite_uri(path: Path) -> str:
    return f"sqlite:///{quote(path.resolve().as_posix(), safe='/: ')}"


def without_secrets(text: str, address: str) -> str:
    """The text, without the address's user, password and query, however a library has spelt them."""
    match = re.match(r"\w[\w+]*://(?:(.*)@)?[^?]*\??(.*)", address, re.DOTALL)
    user, query = (match[1] or "", match[2]) if match else ("", "")
    secrets = {user, *user.split(":", 1), *re.split(r"[:/?#@]", unquote(user)), query, *re.findall(r"=([^&]+)", query)}
    spellings = {spelt for secret in secrets for spelt in (secret, unquote(secret), quote(secret, safe="")) if spelt}
    return (
        re.sub("|".join(map(re.escape, sorted(spellings, key=len, reverse=True))), "***", text) if spellings else text
    )
