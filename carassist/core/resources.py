"""Paths of the bundled data files."""

from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).resolve().parents[1]
# The data directories are inside the package in a wheel, and next to it in a checkout.
_DATA_ROOT = _PACKAGE_DIRECTORY if (_PACKAGE_DIRECTORY / "kb").is_dir() else _PACKAGE_DIRECTORY.parent

ASSETS_DIRECTORY = _DATA_ROOT / "assets"
KB_DIRECTORY = _DATA_ROOT / "kb"
MODELS_DIRECTORY = _DATA_ROOT / "models"


def resolve_asset_path(path: Path) -> Path:
    """Return the bundled file for an `assets/...` path that is not in the working directory; otherwise `path`."""
    if path.is_relative_to("assets") and not path.exists(follow_symlinks=False) and (_DATA_ROOT / path).is_file():
        return _DATA_ROOT / path
    return path
