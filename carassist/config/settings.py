"""The settings model. Each setting is a flag, a CARASSIST_* environment variable and a key in the config file."""

import os
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, get_args, get_origin
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import platformdirs
import tzlocal
from pydantic import Field, SecretStr, ValidationError, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, EnvSettingsSource, InitSettingsSource, SettingsConfigDict

from carassist.config.file import CONFIG_FILE_NAME, read_config, write_config
from carassist.config.parsers import is_url, parse_datetime, parse_position, parse_timezone
from carassist.config.region import uses_imperial_units
from carassist.core.errors import CarAssistError
from carassist.core.geo import Point

ENV_PREFIX = "CARASSIST_"
PASSWORD_ENV_VAR = "CARASSIST_CALDAV_PASSWORD"  # not a setting: a flag or a file would expose it to other users
Units = Literal["metric", "imperial"]

_PARSERS = {"now": parse_datetime, "position": parse_position, "timezone": parse_timezone}


def _get_default_units(values: dict[str, Any]) -> Units:
    return "imperial" if uses_imperial_units(values["timezone"]) else "metric"


class _EnvironmentSource(EnvSettingsSource):
    """Also returns the CARASSIST_* variables that match no field, so that a misspelled name is an error."""

    def __call__(self) -> dict[str, Any]:
        prefix = ENV_PREFIX.lower()  # the keys of env_vars are lowercase
        names = [name for name in os.environ if name.startswith(ENV_PREFIX) and name != PASSWORD_ENV_VAR]
        self.env_vars = {name.lower(): os.environ[name] for name in names if os.environ[name]}
        return {name.removeprefix(prefix): value for name, value in self.env_vars.items()} | super().__call__()


class Settings(BaseSettings):
    """Settings from keyword arguments, then CARASSIST_* variables. `load_settings` also reads the config file."""

    model_config = SettingsConfigDict(
        env_prefix=ENV_PREFIX,
        enable_decoding=False,  # a position is LAT,LON, not JSON
        extra="forbid",
        hide_input_in_errors=True,
        str_strip_whitespace=True,
        validate_default=False,
        defer_build=True,  # --help and --version need no validator
    )

    home: Path = Field(platformdirs.user_data_path("carassist"), description="Directory for the config file and data.")
    now: datetime | None = Field(None, description="Fix the calendar's clock at this local ISO time.")
    timezone: ZoneInfo = Field(
        default_factory=tzlocal.get_localzone, description="A fixed time zone, if not the car's."
    )
    position: Point | None = Field(None, description="Where the car is, as lat,lon.")
    gpsd: str | None = Field(None, description="Take the position from gpsd at this HOST or HOST:PORT.")
    nmea: Path | None = Field(None, description="Take the position from this NMEA log, replayed in real time.")
    units: Units = Field(default_factory=_get_default_units, description="Units for distance and weather.")
    demo: bool = Field(False, description="Use temporary sample data instead of your own data.")
    online: bool = Field(False, description="Fetch forecasts and sync calendars while running.")
    weather_url: str = Field("https://api.open-meteo.com/v1/forecast", description="Where forecasts are fetched.")
    caldav_url: str | None = Field(None, description="The CalDAV server or calendar that `sync` syncs both ways.")
    caldav_user: str | None = Field(None, description="The user name there. `setup` stores the password.")
    caldav_calendar: str | None = Field(
        None, description="The calendar there that gets new events, if there are several."
    )
    email: str | None = Field(None, description="Your addresses in invitations, separated by spaces.")
    subscriptions: SecretStr | None = Field(None, description="Read-only calendar addresses, separated by spaces.")
    proactive: bool = Field(True, description="Answer the likely next question before it is asked.")
    threshold: float = Field(0.35, ge=0, le=1, description="How likely the next intent must be to be anticipated.")
    arrival_margin: int = Field(5, ge=0, le=240, description="Minutes to allow at a destination for parking.")
    wake: str = Field("computer", description="The wake phrase; 'off' means always listening.")
    asr: Literal["both", "vosk", "moonshine"] = Field("both", description="Which speech recogniser runs.")
    voice: Literal["auto", "piper", "pyttsx3", "off"] = Field("auto", description="Which voice speaks.")
    pause: float = Field(1.2, ge=0.5, le=5, description="Seconds of silence that end a spoken request.")
    follow_up: float = Field(5, ge=0, le=60, description="Seconds after a reply in which no wake phrase is needed.")
    barge_in: bool = Field(True, description="Listen during replies, so that they can be interrupted.")
    microphone: str | None = Field(None, description="Part of the input device's name, if not the default.")
    speaker: str | None = Field(None, description="Part of the output device's name, if not the default.")
    vosk_model: Path | None = Field(None, description="Vosk model directory to use instead of a download.")
    moonshine_model: Path | None = Field(None, description="Directory with a copy of Moonshine's published files.")
    piper_voice: str = Field("en_US-ljspeech-medium", description="A Piper voice's name, or its .onnx file.")
    theme: Literal["dark", "light"] = Field("dark", description="The dashboard's colours.")
    model: Path | None = Field(None, description="An ISwitch model of your own, from `carassist train`.")

    def __init__(self, file_values: dict[str, Any] | None = None, /, **values: Any) -> None:
        cls = type(self)
        # In order of precedence. `settings_customise_sources` is a class method and cannot receive `file_values`.
        sources = (InitSettingsSource(cls, values), _EnvironmentSource(cls), InitSettingsSource(cls, file_values or {}))
        super().__init__(_build_sources=(sources, values))

    @field_validator("*", mode="before")
    @classmethod
    def _normalize_value(cls, value: Any, info: ValidationInfo) -> Any:
        name = str(info.field_name)
        if value is None:
            return None
        if value is False and name in ("wake", "voice"):
            return "off"
        if name in _PARSERS:
            return _PARSERS[name](value)
        if isinstance(value, str) and (get_field_choices(name) or has_field_type(name, bool)):
            return value.strip().lower()
        if isinstance(value, str) and has_field_type(name, Path):
            return _expand_user(value.strip())
        if type(value) is int and (has_field_type(name, str) or has_field_type(name, SecretStr)):
            return str(value)
        return value

    def set_default_timezone(self, timezone: ZoneInfo) -> None:
        """Set `timezone` without adding it to `model_fields_set`, so that it is not saved and may change again."""
        self.__dict__["timezone"] = timezone

    def get_current_time(self) -> datetime:
        """Return the `now` setting, or else the system time, in the driver's time zone."""
        if self.now is None:
            return datetime.now(self.timezone)
        return self.now.astimezone(self.timezone) if self.now.tzinfo else self.now.replace(tzinfo=self.timezone)


def has_field_type(name: str, field_type: type) -> bool:
    """Return whether setting `name` is annotated as `field_type` or `field_type | None`."""
    annotation = Settings.model_fields[name].annotation
    return annotation is field_type or field_type in get_args(annotation)


def get_field_choices(name: str) -> tuple[str, ...]:
    """Return the allowed values of setting `name`, or () if it is not a Literal."""
    annotation = Settings.model_fields[name].annotation
    return get_args(annotation) if get_origin(annotation) is Literal else ()


def format_flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def load_settings(**flags: Any) -> Settings:
    """Load settings from `flags`, then environment variables, then `home`/config.toml. A flag of None is ignored."""
    flags = {name: value for name, value in flags.items() if value is not None}
    explicit_home = flags.get("home", os.environ.get(f"{ENV_PREFIX}HOME") or None)
    home = _expand_user(Settings.model_fields["home"].default if explicit_home is None else explicit_home)
    file_values, origins = _read_file_values(home)
    if "home" in file_values and explicit_home is None:  # the file redirects to a home with its own config file
        target_values, target_origins = _read_file_values(file_values["home"])
        file_values = file_values | target_values | {"home": file_values["home"]}
        origins |= target_origins
    origins |= {name: ENV_PREFIX + name.upper() for name in _EnvironmentSource(Settings)()}
    origins |= {name: format_flag(name) for name in flags}
    return _build_settings(flags, file_values, origins)


def save_settings(home: Path, **values: Any) -> None:
    """Validate `values` and write them to `home`/config.toml, preserving its other lines. None removes a setting."""
    updates = {name: value for name, value in values.items() if value is not None}
    settings = _build_settings(updates, {}, {name: name for name in updates})
    write_config(home, {name: _to_toml_value(getattr(settings, name)) if name in updates else None for name in values})


def _expand_user(path: str | Path) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111  (Path.expanduser raises for an unknown user)


def _read_file_values(home: Path) -> tuple[dict[str, Any], dict[str, str]]:
    """Return the config file's values, with paths resolved against `home`, and each value's origin."""
    values = {name: value for name, value in read_config(home).items() if value != ""}
    for name in values.keys() & Settings.model_fields.keys():
        if has_field_type(name, Path):
            values[name] = home / _expand_user(str(values[name]))
    return values, {name: f"'{name}' in {home / CONFIG_FILE_NAME}" for name in values}


def _build_settings(values: dict[str, Any], file_values: dict[str, Any], origins: dict[str, str]) -> Settings:
    """Build Settings, or raise a one-line CarAssistError that names the invalid value's entry in `origins`."""
    for name, origin in origins.items():
        if name not in Settings.model_fields:
            from difflib import get_close_matches

            matches = get_close_matches(name, Settings.model_fields, n=1)
            hint = f"Did you mean '{matches[0]}'?" if matches else "`carassist --help` lists them."
            raise CarAssistError(f"Unknown setting {origin}. {hint}")
    try:
        return Settings(file_values, **values)
    except ZoneInfoNotFoundError as error:
        raise CarAssistError("The system's time zone is unknown. Set one, as in --timezone Europe/London.") from error
    except ValidationError as error:
        details = error.errors()[0]
        name = str(details["loc"][0])
        # Not details["input"], which has already been normalized.
        raw_value = str((file_values | _EnvironmentSource(Settings)() | values).get(name, ""))
        is_secret = has_field_type(name, SecretStr) or name.endswith("_url") or is_url(raw_value)
        quoted_value = "" if is_secret else " " + repr(raw_value[:80])
        reason = "use true or false" if has_field_type(name, bool) else details["msg"].removeprefix("Value error, ")
        reason = reason.replace("Input should", "it should")
        raise CarAssistError(f"Bad value{quoted_value} for {origins.get(name, name)}: {reason}.") from None


def _to_toml_value(value: Any) -> Any:
    if isinstance(value, Point):
        return f"{value.lat:.6f},{value.lon:.6f}"
    if isinstance(value, SecretStr):
        return value.get_secret_value()
    return value if isinstance(value, bool | int | float | datetime) else str(value)
