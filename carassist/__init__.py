"""An offline voice assistant for drivers.

from carassist import Settings, open_engine

with open_engine(Settings(demo=True)) as engine:
    print(engine.say("Will it rain tomorrow?").reply)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from carassist.config.settings import Settings, load_settings
    from carassist.core.errors import CarAssistError
    from carassist.dialogue.engine import open_engine

__all__ = ["CarAssistError", "Settings", "load_settings", "open_engine"]

_EXPORT_MODULES = {
    "CarAssistError": "core.errors",
    "Settings": "config.settings",
    "load_settings": "config.settings",
    "open_engine": "dialogue.engine",
}


def __getattr__(name: str) -> Any:
    """Import public `name` lazily, so that a command loads only the modules that it uses."""
    if name not in _EXPORT_MODULES:
        raise AttributeError(f"module 'carassist' has no attribute {name!r}")
    return getattr(import_module(f"carassist.{_EXPORT_MODULES[name]}"), name)
