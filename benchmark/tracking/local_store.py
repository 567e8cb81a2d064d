"""The SQLite store in a results folder."""

import sqlite3
from contextlib import closing
from pathlib import Path

from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore
from sqlalchemy import event

from benchmark.atomic import atomically
from benchmark.messages import say
from benchmark.tracking.addresses import sqlite_uri

UNSYNCED = "PRAGMA synchronous = OFF; PRAGMA journal_mode = PERSIST"


def prepare(database: Path, artifacts: str) -> None:
    """Make sure of a sound SQLite store. The caller holds the folder's lock."""
    if database.exists() and _damaged(database):
        aside = database.replace(database.with_name("mlflow-damaged.db"))
        say(f"{database} is damaged. It is moved to {aside.name}, and filled again from the latest results.")
    if not database.exists():
        for leftover in [*database.parent.glob(f".{'[0-9a-f]' * 32}.db*"), *database.parent.glob("mlflow.db-journal")]:
            leftover.unlink()
        with atomically(database) as partial:  # a store whose creation was cut off never opens
            SqlAlchemyStore(sqlite_uri(partial), artifacts).engine.dispose()
    # MLflow keeps one engine for an address, so the client gets this one. It commits five times a run, and waiting for
    # the disk each time is most of the cost. A killed process still leaves a sound store; a power cut may not.
    engine = SqlAlchemyStore(sqlite_uri(database), artifacts).engine
    event.listen(engine, "connect", lambda connection, _: connection.executescript(UNSYNCED))
    engine.dispose()


def _damaged(database: Path) -> bool:
    try:
        with closing(sqlite3.connect(database, timeout=30)) as connection:
            return connection.execute("PRAGMA quick_check").fetchone() != ("ok",)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            return True
        raise
