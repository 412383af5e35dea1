"""Size-limited reading of input files, and the result type of imports and syncs."""

import os
import stat
from pathlib import Path
from typing import NamedTuple

from carassist.config.parsers import is_url
from carassist.core.errors import CarAssistError

MAX_INPUT_BYTES = 100_000_000


class ImportReport(NamedTuple):
    summary: str
    warnings: tuple[str, ...] = ()


class PartialSyncError(CarAssistError):
    """A part of a sync failed. `report` describes what was synced."""

    def __init__(self, message: str, report: ImportReport) -> None:
        super().__init__(message)
        self.report = report


def read_file_with_size_limit(path: Path) -> bytes:
    """Return the contents of `path`. Raise CarAssistError if it is unreadable, not a regular file or too large."""
    try:
        file_stat = path.stat()
        if not stat.S_ISREG(file_stat.st_mode):
            raise CarAssistError(f"{path} is not a file.")
        check_size(file_stat.st_size, path.name)
        return path.read_bytes()
    except OSError as error:
        if not os.path.lexists(path) and is_url(str(path)):  # a calendar's URL is a secret
            raise CarAssistError(
                "That is not a file. For a calendar's address, use: carassist setup --calendar https://..."
            ) from None
        raise CarAssistError(f"Cannot read {path}: {error.strerror}.") from None


def check_size(size: int, name: str) -> None:
    """Raise CarAssistError, naming the input as `name`, if `size` exceeds MAX_INPUT_BYTES."""
    if size > MAX_INPUT_BYTES:
        raise CarAssistError(f"{name} is over the limit of {MAX_INPUT_BYTES // 1_000_000} MB.")
