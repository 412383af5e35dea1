"""Read and write config.toml.

The TOML source of pydantic-settings is not used because it rejects the variants accepted here: unquoted values,
`name: value`, INI section headers and comments, typographic quotes, and names spelled as flags or variables.
"""

import json
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from carassist.core.encoding import decode_text
from carassist.core.errors import CarAssistError

CONFIG_FILE_NAME = "config.toml"

_ASSIGNMENT_PATTERN = re.compile(
    r"(?i)\s*(?:--|carassist_)?(?P<name>[a-z][\w -]*?)\s*[=:]\s*(?P<value>.*?)(?P<comment>\s+#.*)?\s*"
)
_INI_SECTION_OR_COMMENT_PATTERN = re.compile(r"\s*(\[[\w .-]*\]\s*(#.*)?|;.*)")
_SECRET_PATTERN = re.compile(r"(?i)://|subscription|caldav|password|weather.url")
_QUOTES = "\"'\u201c\u201d\u2018\u2019"  # word processors substitute typographic quotes


def read_config(home: Path) -> dict[str, Any]:
    """Return the values in `home`/config.toml, or an empty dict if the file does not exist."""
    return tomllib.loads(_read_as_toml(home / CONFIG_FILE_NAME))


def write_config(home: Path, values: dict[str, Any]) -> None:
    """Atomically set `values` in `home`/config.toml. None removes a key; other lines and comments are preserved."""
    import tomlkit

    path = home / CONFIG_FILE_NAME
    document = tomlkit.parse(_read_as_toml(path))
    for name, value in values.items():
        if value is None:
            document.pop(name, None)
        else:
            document[name] = value
    temporary_path = path.with_suffix(".new")
    try:
        home.mkdir(parents=True, exist_ok=True)
        temporary_path.touch(mode=0o600)  # the file may contain secret URLs
        temporary_path.write_text(tomlkit.dumps(document), encoding="utf-8")
        temporary_path.replace(path)
    except OSError as error:
        raise CarAssistError(f"Cannot write {path}: {error.strerror}.") from error


def restrict_to_owner(path: Path) -> None:
    """Remove the group and other permissions of `path`, if it exists and its file system allows that."""
    with suppress(OSError):
        if (mode := path.stat().st_mode) & 0o077:
            path.chmod(mode & 0o7700)


def _read_as_toml(path: Path) -> str:
    """Return the file as valid TOML with the same line numbers. Errors never quote a line, which may be a secret."""
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise CarAssistError(f"Cannot read {path}: {error.strerror}.") from error
    # Every command reads this file, so plain ASCII skips loading the encoding detector.
    raw_text = data.decode() if data.isascii() and b"\0" not in data else decode_text(data, str(path))
    if _SECRET_PATTERN.search(raw_text):
        restrict_to_owner(path)
    text = "".join(_normalize_line(line) + "\n" for line in raw_text.replace("\xa0", " ").splitlines())
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        location = re.search(r"line \d+", str(error))
        reason = "duplicate setting" if "overwrite" in str(error) else 'expected name = "value"'
        raise CarAssistError(f"Cannot read {location[0] if location else 'the end'} of {path}: {reason}.") from None
    return text


def _normalize_line(line: str) -> str:
    if not line.strip():
        return ""
    if _INI_SECTION_OR_COMMENT_PATTERN.fullmatch(line):
        return "# " + line
    match = _ASSIGNMENT_PATTERN.fullmatch(line)
    if not match:
        return line
    name, value, comment = re.sub(r"[ -]", "_", match["name"].lower()), match["value"], match["comment"] or ""
    assignment = f"{name} = {line[match.start('value') :].rstrip()}"
    if _is_toml(assignment) or value.startswith("["):
        return assignment
    if len(value) > 1 and value[0] in _QUOTES and value[-1] in _QUOTES:
        value = value[1:-1]
    elif value.startswith(tuple(_QUOTES)):
        return assignment  # an unterminated string, which the TOML parser reports
    elif value.startswith("#"):
        value, comment = "", f" {value}{comment}"
    return f"{name} = {json.dumps(value, ensure_ascii=False)}{comment}"


def _is_toml(line: str) -> bool:
    try:
        tomllib.loads(line)
    except tomllib.TOMLDecodeError:
        return False
    return True
