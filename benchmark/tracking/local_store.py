"""The SQLite store in a results folder."""

import sqlite3
from contextlib import closing
from pathlib import Path

from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore
from sqlalchemy import Engine, event

from benchmark.atomic import atomically
from benchmark.messages import say
from benchmark.tracking.addresses import sqlite_uri

ARTIFACTS = "mlflow-artifacts"
UNSYNCED = "PRAGMA synchronous = OFF; PRAGMA journal_mode = PERSIST"


def prepare(database: Path, artifacts: str) -> Engine:
    """Make sure of a sound SQLite store. The caller holds the folder's lock."""
    if database.exists() and _damaged(database):
        aside = database.replace(database.with_name("mlflow-damaged.db"))
        say(f"{database} is damaged. It is moved to {aside.name}, and filled again from the latest results.")
    if not database.exists():
        for leftover in [*database.parent.glob(f".{'[0-9a-f]' * 32}.db*"), *database.parent.glob("mlflow.db-journal")]:
            leftover.unlink()
        with atomically(database) as partial:  # a store whose creation was cut off never opens
            SqlAlchemyStore(sqlite_uri(partial), artifacts).engine.dispose()
    _relocate(database)
    # MLflow keeps one engine for an address, so the client gets this one. It commits five times a run, and waiting for
    # the disk each time is most of the cost. A killed process still leaves a sound store; a power cut may not.
    engine = SqlAlchemyStore(sqlite_uri(database), artifacts).engine
    event.listen(engine, "connect", lambda connection, _: connection.executescript(UNSYNCED))
    engine.dispose()
    return engine


def artifacts_home(out: Path) -> Path:
    return out.resolve() / ARTIFACTS


def _relocate(database: Path) -> None:
    """MLflow holds absolute paths. In a folder that was copied or moved, they lead to where it came from."""
    home = artifacts_home(database.parent).as_uri() + "/"
    with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
        for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
            for number, place in connection.execute(f"SELECT rowid, {column} FROM {table}").fetchall():
                _, ours, rest = (place or "").rpartition(f"/{ARTIFACTS}/")
                if ours and not place.startswith(home):
                    connection.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (home + rest, number))


def _damaged(database: Path) -> bool:
    try:
        with closing(sqlite3.connect(database, timeout=30)) as connection:
            return connection.execute("PRAGMA quick_check").fetchone() != ("ok",)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            return True
        raise
