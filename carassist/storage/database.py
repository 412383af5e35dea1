"""SQLite connections, schema migrations and transactions."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from carassist.core.errors import CarAssistError
from carassist.core.resources import KB_DIRECTORY

APPLICATION_ID = 0x43415241  # "CARA"
MIGRATIONS_DIRECTORY = KB_DIRECTORY / "migrations"
BUSY_TIMEOUT_SECONDS = 30  # longer than the largest import holds the write lock
SHORT_BUSY_TIMEOUT_MS = 50


def connect(path: Path, *, durable: bool = True, exclusive: bool = False) -> sqlite3.Connection:
    """Connect to `path` in autocommit mode. `durable` enables fsync; `exclusive` locks out other processes."""
    connection = sqlite3.connect(path, timeout=BUSY_TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False)
    try:
        if exclusive:
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'OFF'}")
        connection.execute("PRAGMA cache_size = -16000")  # KiB; one week of a full calendar exceeds the default cache
        connection.execute("PRAGMA fullfsync = ON")  # on macOS, fsync alone leaves the data in the drive's cache
    except sqlite3.Error as error:
        connection.close()
        # A full disk has no space for the WAL shared-memory file. Exclusive locking mode reads without it.
        if error.sqlite_errorname.startswith("SQLITE_IOERR_SHM") and not exclusive:
            return connect(path, durable=durable, exclusive=True)
        raise
    return connection


def open_database(path: Path, *, durable: bool = True, migrations: Path = MIGRATIONS_DIRECTORY) -> sqlite3.Connection:
    """Open or create the database at `path` and apply the pending `migrations`.

    Raise CarAssistError, without writing, if it is corrupt or has a newer schema version.
    """
    migration_directories = sorted(directory for directory in migrations.iterdir() if directory.is_dir())
    connection = None
    try:
        if not path.exists():
            path.touch(mode=0o600)
        connection = connect(path, durable=durable)
        if _validate_and_get_version(connection, path, len(migration_directories)) < len(migration_directories):
            _migrate(connection, migration_directories)
    except (sqlite3.Error, OSError, CarAssistError) as error:
        if connection:
            connection.close()
        if isinstance(error, CarAssistError):
            raise
        if type(error) is sqlite3.DatabaseError:
            raise _make_corruption_error(path) from None
        raise CarAssistError(f"Cannot open the store {path}: {getattr(error, 'strerror', error)}.") from None
    return connection


def copy_database(path: Path, target: Path) -> None:
    """Copy a consistent snapshot of the database at `path` to `target`, even during a concurrent write."""
    with closing(open_database(path)) as source, closing(connect(target, durable=False)) as copy:
        try:
            source.backup(copy)
        except sqlite3.Error as error:
            raise CarAssistError(f"Cannot copy the store: {_describe_error(error)}.") from None


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    """Run the block in an atomic, durable transaction. A nested call joins the enclosing transaction."""
    if connection.in_transaction:
        yield
        return
    try:
        connection.execute("BEGIN IMMEDIATE")
        yield
        connection.execute("COMMIT")
    except sqlite3.DatabaseError as error:
        if type(error) not in (sqlite3.OperationalError, sqlite3.DatabaseError):
            raise
        raise CarAssistError(f"Nothing was saved: {_describe_error(error)}.") from error
    finally:
        if connection.in_transaction:
            connection.execute("ROLLBACK")


@contextmanager
def short_timeout_transaction(connection: sqlite3.Connection) -> Iterator[None]:
    """Run a transaction with a 50 ms busy timeout. Raise CarAssistError if the database stays locked.

    Use it for non-essential writes, which must not block a turn while an import holds the lock.
    """
    connection.execute(f"PRAGMA busy_timeout = {SHORT_BUSY_TIMEOUT_MS}")
    try:
        with transaction(connection):
            yield
    finally:
        connection.execute(f"PRAGMA busy_timeout = {BUSY_TIMEOUT_SECONDS * 1000}")


def _validate_and_get_version(connection: sqlite3.Connection, path: Path, latest_version: int) -> int:
    version, application_id, table_count = connection.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version, pragma_application_id"
    ).fetchone()
    if table_count and application_id != APPLICATION_ID:
        raise CarAssistError(f"{path} is not a carassist store. It was left untouched.")
    if version > latest_version:
        raise CarAssistError(f"The store {path} is from a newer carassist. It was left untouched; upgrade to use it.")
    if connection.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
        raise _make_corruption_error(path)
    return int(version)


def _migrate(connection: sqlite3.Connection, migration_directories: list[Path]) -> None:
    _enable_wal(connection)
    with transaction(connection):
        (version,) = connection.execute("PRAGMA user_version").fetchone()  # another process may have migrated it
        for script in (
            script for directory in migration_directories[version:] for script in sorted(directory.glob("*.sql"))
        ):
            statement = ""
            for line in script.read_text("utf-8").splitlines(keepends=True):  # executescript would commit
                if sqlite3.complete_statement(statement := statement + line):
                    connection.execute(statement)
                    statement = ""
        connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        connection.execute(f"PRAGMA user_version = {len(migration_directories)}")


def _enable_wal(connection: sqlite3.Connection) -> None:
    """Switch to WAL mode, retrying on SQLITE_BUSY: the busy timeout does not apply to a journal mode change."""
    deadline = time.monotonic() + BUSY_TIMEOUT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname != "SQLITE_BUSY" or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def _make_corruption_error(path: Path) -> CarAssistError:
    return CarAssistError(f"The store {path} is damaged. It was left untouched; restore a copy, or move it away.")


def _describe_error(error: sqlite3.Error) -> str:
    descriptions = {
        sqlite3.SQLITE_FULL: "the disk is full",
        sqlite3.SQLITE_IOERR: "the disk is full or failing",
        sqlite3.SQLITE_BUSY: "another program is holding the store",
        sqlite3.SQLITE_READONLY: "the store is read-only",
        sqlite3.SQLITE_CORRUPT: "the store is damaged",
    }
    return descriptions.get(error.sqlite_errorcode & 0xFF, str(error))
