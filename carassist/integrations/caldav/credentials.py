"""The CalDAV password: read from the environment, else from the system keyring, and stored only in the keyring."""

import os
from urllib.parse import urlsplit

import keyring
from keyring.errors import KeyringError

from carassist.config.settings import PASSWORD_ENV_VAR


def find_password(url: str, user: str) -> str | None:
    try:
        return os.environ.get(PASSWORD_ENV_VAR) or keyring.get_password(_get_service_name(url), user)
    except KeyringError:
        return None


def save_password(url: str, user: str, password: str) -> bool:
    """Store `password` in the keyring. Return False if there is no keyring, as on a headless system."""
    try:
        keyring.set_password(_get_service_name(url), user, password)
    except KeyringError:
        return False
    return True


def _get_service_name(url: str) -> str:
    return f"carassist:{urlsplit(url).hostname}"
