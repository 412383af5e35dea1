"""Opens the persistent store, a temporary copy of it, or the demo store."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from carassist.config.file import restrict_to_owner
from carassist.config.settings import Settings
from carassist.core.errors import CarAssistError
from carassist.core.geo import Point
from carassist.storage.database import copy_database, open_database
from carassist.storage.places.locality import update_timezone
from carassist.storage.store import Store

STORE_FILENAME = "store.sqlite"
DEMO_POSITION = Point(42.2711, -89.094)  # Rockford, Illinois: the home town of kb/demo


@contextmanager
def open_store(settings: Settings, *, temporary_copy: bool = False) -> Iterator[Store]:
    """Open the store that `settings` selects and close it on exit.

    With `temporary_copy`, writes go to a copy that is deleted on exit. `Store.home` is still the real home directory,
    so the map can be read. A read-only home is read through such a copy, which rejects writes.
    """
    with ExitStack() as stack:
        home, path = settings.home, settings.home / STORE_FILENAME
        if not (settings.demo or temporary_copy):
            _prepare_home_directory(home)
        is_read_only = not settings.demo and any(
            entry.exists() and not os.access(entry, os.W_OK) for entry in (home, path)
        )
        if is_temporary := settings.demo or temporary_copy or is_read_only:
            temp_directory = Path(
                stack.enter_context(TemporaryDirectory(prefix="carassist-", ignore_cleanup_errors=True))
            )
            if settings.demo:
                home = temp_directory
            elif is_read_only:
                _copy_store_files(home, temp_directory)
            elif path.exists():
                copy_database(path, temp_directory / STORE_FILENAME)
            path = temp_directory / STORE_FILENAME
        connection = open_database(path, durable=not is_temporary)
        store = stack.enter_context(closing(Store(connection, path, home, settings.get_current_time, not is_temporary)))
        saved_home = store.places.get_saved_place("home")
        home_point = DEMO_POSITION if settings.demo else saved_home.point if saved_home else None
        update_timezone(settings, settings.position, home_point)
        if settings.demo:
            from carassist.storage.demo import populate_demo_store

            populate_demo_store(store, settings.get_current_time())
        # If the database is full or locked, recurring events are still expanded from their rules.
        with suppress(CarAssistError):
            store.events.refresh_indexes()
            store.importer.set_own_addresses((settings.email or "").replace(",", " ").split())
        if is_read_only and not temporary_copy:
            store.reject_writes()
        yield store


def _copy_store_files(home: Path, target_directory: Path) -> None:
    """Copy the database and its write-ahead log. SQLite cannot open or migrate a WAL database without writing."""
    try:
        for name in (STORE_FILENAME, f"{STORE_FILENAME}-wal"):
            with suppress(FileNotFoundError):
                shutil.copyfile(home / name, target_directory / name)
    except OSError as error:
        raise CarAssistError(f"Cannot open the store {home / STORE_FILENAME}: {error.strerror}.") from None


def _prepare_home_directory(home: Path) -> None:
    """Create `home` and restrict it and the store file to the owner.

    The directory's mode is left unchanged if it contains files that carassist did not create.
    """
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        has_only_own_files = all(
            entry.name.startswith((STORE_FILENAME, "config.toml", "map")) for entry in home.iterdir()
        )
        if has_only_own_files:
            restrict_to_owner(home)
        restrict_to_owner(home / STORE_FILENAME)
    except OSError as error:
        cause = "it is not a directory" if isinstance(error, FileExistsError) else error.strerror
        raise CarAssistError(f"Cannot store data in {home}: {cause}.") from None
