"""Cached model downloads. An interrupted download never leaves a path that looks complete."""

import logging
import shutil
import tempfile
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import httpx

from carassist.core.errors import CarAssistError

if TYPE_CHECKING:
    from rich.progress import Progress

_MAX_ETAG_TIMEOUT_SECONDS = 86_400  # a very large HF_HUB_ETAG_TIMEOUT overflows the socket timeout

# Called with (label, completed bytes, total bytes). The total is 0 if it is unknown or the download has failed.
type ProgressCallback = Callable[[str, int, int], None]


def ignore_progress(label: str, completed: int, total: int) -> None:
    """A ProgressCallback that does nothing."""


def show_download_progress(label: str, completed: int, total: int) -> None:
    """A ProgressCallback that shows a bar while `completed` is below `total`, if stderr is a terminal."""
    bar = _get_progress_bar()
    if not bar.console.is_terminal:
        return
    if completed >= total:
        if bar.live.is_started:
            bar.stop()
        return
    bar.update(bar.task_ids[0], description=f"Downloading {label}", completed=completed, total=total)
    if not bar.live.is_started:
        bar.start()
        bar.console.show_cursor()  # Ctrl-C can end the process before `stop` restores the cursor


@cache
def _get_progress_bar() -> Progress:
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress

    columns = ("{task.description}", BarColumn(), DownloadColumn())
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    bar.add_task("")
    return bar


class _HubProgressAdapter:
    """Forwards byte counts to `progress`. Implements the methods that huggingface_hub calls on its `tqdm_class`."""

    def __init__(
        self, label: str, progress: ProgressCallback, *, total: int | None = None, initial: int = 0, **_: object
    ) -> None:
        self._label, self._progress = label, progress
        self.n, self.total = initial, total

    def __enter__(self) -> Self:
        return self

    def update(self, n: float | None = 1) -> None:
        self.n += int(n or 0)
        self._progress(self._label, self.n, int(self.total or 0))

    def _do_nothing(self, *args: object, **kwargs: object) -> None:
        pass

    __exit__ = close = refresh = set_postfix_str = _do_nothing


@dataclass(frozen=True)
class HubRepository:
    """A Hugging Face repository, pinned to a commit because graph conversion depends on the models' node names."""

    name: str
    revision: str

    def find_cached_file(self, filename: str) -> Path | None:
        """Return the cached file of the pinned revision, or else that of the main branch."""
        return self._find_revision_file(filename, self.revision) or self._find_revision_file(filename, "main")

    def fetch_file(self, filename: str, label: str, progress: ProgressCallback) -> Path:
        """Return the local path of `filename`. A cached file of the pinned revision causes no network request."""
        if path := self._find_revision_file(filename, self.revision):
            return path
        try:
            return self._download_file(filename, partial(_HubProgressAdapter, label, progress))
        except Exception as error:  # the client raises its own errors, OSError and those of its HTTP library
            progress(label, 0, 0)
            if path := self.find_cached_file(filename):
                return path
            raise _create_download_error(label, error) from error

    def _find_revision_file(self, filename: str, revision: str) -> Path | None:
        from huggingface_hub import try_to_load_from_cache

        path = try_to_load_from_cache(self.name, filename, revision=revision)
        return Path(path) if isinstance(path, str) else None

    def _download_file(self, filename: str, tqdm_class: Any) -> Path:
        from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url

        constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _MAX_ETAG_TIMEOUT_SECONDS)
        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
        # One request without retries: `hf_hub_download` retries an unreachable hub for over 20 seconds.
        url = hf_hub_url(self.name, filename, revision=self.revision)
        get_hf_file_metadata(url, timeout=constants.HF_HUB_ETAG_TIMEOUT)
        return Path(hf_hub_download(self.name, filename, revision=self.revision, tqdm_class=tqdm_class))


def fetch_zip_archive(url: str, output_directory: Path, label: str, progress: ProgressCallback) -> Path:
    """Return `output_directory`. If it is missing, create it from the only top-level directory of the zip at `url`."""
    if output_directory.is_dir():
        return output_directory
    try:
        output_directory.parent.mkdir(parents=True, exist_ok=True)
        with (
            tempfile.TemporaryDirectory(dir=output_directory.parent) as temporary_directory,
            tempfile.TemporaryFile() as archive,
        ):
            with httpx.stream("GET", url, follow_redirects=True, timeout=10) as response:
                for chunk in response.raise_for_status().iter_bytes():
                    archive.write(chunk)
                    progress(label, response.num_bytes_downloaded, int(response.headers.get("content-length", 0)))
            zipfile.ZipFile(archive).extractall(temporary_directory)
            [extracted_directory] = Path(temporary_directory).iterdir()
            shutil.move(extracted_directory, output_directory)
    except (httpx.HTTPError, OSError, ValueError, zipfile.BadZipFile) as error:
        progress(label, 0, 0)
        raise _create_download_error(label, error) from error
    return output_directory


def _create_download_error(label: str, error: Exception) -> CarAssistError:
    cause = str(error).partition("\n")[0][:120] or type(error).__name__
    return CarAssistError(f"{label} could not be downloaded ({cause}); the next start tries again")
