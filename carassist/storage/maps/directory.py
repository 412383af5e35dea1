"""The map directory. Each import writes a new subdirectory and activates it with one atomic rename."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from carassist.core.errors import CarAssistError

MAP_DIRECTORY_NAME = "map"  # relative to the home directory
PLACES_FILENAME = "places.sqlite"
TILES_DIRECTORY_NAME = "tiles"
MAP_ATTRIBUTION = "Map data © OpenStreetMap contributors, ODbL"

_POINTER_FILENAME = "current"
_DIRECTORY_PREFIX = "extract-"


def get_current_map_directory(home: Path) -> Path | None:
    """Return the active map's directory, or None. Do not cache it: an import can replace the map at any time."""
    try:
        return home / MAP_DIRECTORY_NAME / (home / MAP_DIRECTORY_NAME / _POINTER_FILENAME).read_text("utf-8")
    except FileNotFoundError:
        return None


@contextmanager
def stage_map_directory(home: Path) -> Iterator[Path]:
    """Yield an empty directory that becomes the active map only if the block raises no exception."""
    from filelock import FileLock, Timeout

    root = home / MAP_DIRECTORY_NAME
    root.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(root / "import.lock").acquire(blocking=False)
    except Timeout:
        raise CarAssistError("Another map is being imported. Wait for it to finish.") from None
    with lock:
        _remove_stale_directories(home)
        directory = Path(tempfile.mkdtemp(prefix=_DIRECTORY_PREFIX, dir=root))
        try:
            yield directory
            (directory / _POINTER_FILENAME).write_text(directory.name, "utf-8")
            _fsync_files(directory)
            (directory / _POINTER_FILENAME).replace(root / _POINTER_FILENAME)
        finally:
            _remove_stale_directories(home)


def _fsync_files(directory: Path) -> None:
    """Flush every file under `directory`, so that a power loss cannot leave the pointer on an incomplete map."""
    for path in directory.rglob("*"):
        if path.is_file():
            with path.open("rb+") as file:
                os.fsync(file.fileno())


def _remove_stale_directories(home: Path) -> None:
    """Remove inactive maps and the partial output of killed imports."""
    for directory in set((home / MAP_DIRECTORY_NAME).glob(_DIRECTORY_PREFIX + "*")) - {get_current_map_directory(home)}:
        with suppress(OSError):  # Windows cannot delete an open file; the next import retries
            shutil.rmtree(directory)
