"""The prompts of `carassist setup`. Each answer is saved as soon as it is validated."""

import re
import sys
from collections.abc import Callable
from functools import partial
from getpass import getpass
from pathlib import Path
from typing import Any

from carassist.cli.jobs import print_report, run_jobs
from carassist.cli.output import print_line, print_warning
from carassist.config.file import CONFIG_FILE_NAME, read_config
from carassist.config.parsers import is_url
from carassist.config.settings import PASSWORD_ENV_VAR, Settings, load_settings, save_settings
from carassist.core.errors import CarAssistError
from carassist.integrations import sync
from carassist.integrations.caldav.credentials import find_password, save_password
from carassist.integrations.caldav.sync import find_calendars
from carassist.integrations.files import PartialSyncError
from carassist.integrations.geocoding import geocode_place
from carassist.integrations.importer import import_source
from carassist.storage.places.locality import update_timezone
from carassist.storage.store import Store

_GENERAL_SETTINGS = ("units", "online", "timezone", "position", "gpsd", "email")
_CALDAV_SETTINGS = ("caldav_url", "caldav_user", "caldav_calendar")
_FEED_URL_PATTERN = re.compile(r"(?i)^webcal|\.ics($|\?)|\?export")


class SetupWizard:
    def __init__(self, settings: Settings, store: Store, password: str | None) -> None:
        self._settings, self._store, self._password = settings, store, password
        self._file_values = read_config(settings.home)
        explicit_names = settings.model_fields_set.intersection(
            [*_GENERAL_SETTINGS, *_CALDAV_SETTINGS, "subscriptions"]
        )
        self._explicit_values = {name: getattr(settings, name) for name in explicit_names}

    @property
    def has_new_answers(self) -> bool:
        """Whether a flag or variable sets an answer to a value that is not in the config file."""
        answered_names = self._explicit_values.keys() & {"units", "online", "caldav_url", "caldav_calendar", "email"}
        return any(self._file_values.get(name) != self._explicit_values[name] for name in answered_names)

    def apply_answers(self, home: str | None, work: str | None, calendar: str | None) -> None:
        """Apply the answers given as flags, without prompting."""
        self._save_settings(
            **{name: value for name, value in self._explicit_values.items() if name in _GENERAL_SETTINGS}
        )
        for label, location in (("home", home), ("work", work)):
            if location:
                self._set_place(label, location)
        server_url = self._settings.caldav_url or ""
        has_password = "@" in server_url or (self._password and not calendar)  # never saved in the config file
        for answer in filter(None, (server_url if has_password else "", calendar)):
            self._set_calendar(answer, lambda: self._settings.caldav_user or "")

    def prompt_for_answers(self) -> None:
        print_line("Press Enter to leave an answer as it is.")
        _prompt_until_valid(
            "Where is home? (a town, an address on your map, or lat,lon)", partial(self._set_place, "home")
        )
        _prompt_until_valid("Where is work?", partial(self._set_place, "work"))
        _prompt_until_valid(f"Metric or imperial units? [{self._settings.units}]", self._set_units)
        get_user = partial(_prompt, "Your user name there? (none for a read-only subscription)")
        _prompt_until_valid(
            "Your calendar? (an .ics file, a subscription address or a CalDAV address)",
            lambda answer: self._set_calendar(answer, get_user),
        )
        if names := self._list_calendar_choices():
            choices = ", ".join(f"{number}: {name}" for number, name in enumerate(names, 1))
            _prompt_until_valid(f"Which calendar gets new events? ({choices})", partial(self._choose_calendar, names))
        current_answer = "yes" if self._settings.online else "no"
        _prompt_until_valid(
            f"Sync and fetch forecasts while running? Open-Meteo is then told your places, to about 1 km."
            f" [{current_answer}]",
            self._set_online,
        )

    def finish(self) -> None:
        self._save_settings(**{"units": self._settings.units, **self._explicit_values})
        settings = self._settings
        print_line(
            f"Units: {settings.units}. Time zone: {settings.timezone}. Saved in {settings.home / CONFIG_FILE_NAME}"
        )
        if names := self._list_calendar_choices():
            print_line(f"New events stay here until you give --caldav-calendar with one of: {', '.join(names)}")
        if not settings.online:
            print_line("For weather, run `carassist sync` when you have a connection.")
        if not self._store.places.has_map:
            print_line("For places and routes, import a map: carassist import REGION.osm.pbf")
        print_line("Start the assistant with: carassist")
        if settings.online:
            run_jobs([("Weather", partial(sync.sync_weather, settings, self._store, settings.position))])

    def _save_settings(self, **values: Any) -> None:
        save_settings(self._settings.home, **values)
        self._explicit_values = {name: value for name, value in self._explicit_values.items() if name not in values}
        current_values = {name: getattr(self._settings, name) for name in self._settings.model_fields_set}
        self._settings = load_settings(**{**current_values, **values, "home": self._settings.home})
        home = self._store.places.get_saved_place("home")
        update_timezone(self._settings, self._settings.position, home.point if home else None)

    def _set_place(self, label: str, location: str) -> None:
        place, city, description = geocode_place(location, label, self._store, self._settings.position)
        self._store.places.add([place])
        print_line(f"{label.title()}: {description}")
        if label == "home" and city and "units" not in self._settings.model_fields_set:
            self._save_settings(units="imperial" if city.country == "United States" else "metric")

    def _set_units(self, answer: str) -> None:
        units = {"m": "metric", "metric": "metric", "km": "metric", "i": "imperial", "miles": "imperial"}
        self._save_settings(units=units.get(answer.lower(), answer))

    def _set_online(self, answer: str) -> None:
        self._save_settings(online=answer)

    def _set_calendar(self, answer: str, get_user: Callable[[], str]) -> None:
        source = answer.strip("'\"")  # terminals quote the path of a dropped file
        if "://" not in source and ((path := Path(source).expanduser()).exists() or not is_url(source)):
            print_report(path.name, import_source(str(path), self._store))
            return
        url, user, password = sync.split_credentials(sync.normalize_calendar_url(source))
        if not _FEED_URL_PATTERN.search(source) and (user := user or get_user()):
            self._set_server(url, user, password)
        else:
            print_report("Subscription", sync.sync_subscription(source, self._store))
            self._save_settings(
                subscriptions=" ".join(dict.fromkeys([*sync.get_subscription_urls(self._settings), source]))
            )

    def _list_calendar_choices(self) -> list[str]:
        """Return the names of the writable calendars if there are several and none of them is chosen."""
        calendars = [calendar for calendar in self._store.server_state.list_calendars() if calendar.writable]
        is_chosen = len(find_calendars(calendars, self._settings.caldav_calendar or "")) == 1
        if not self._settings.caldav_url or is_chosen or len(calendars) < 2:
            return []
        return [item.name if len(find_calendars(calendars, item.name)) == 1 else item.identifier for item in calendars]

    def _choose_calendar(self, names: list[str], answer: str) -> None:
        choices = {str(number): name for number, name in enumerate(names, 1)} | {name.lower(): name for name in names}
        if answer.lower() not in choices:
            raise CarAssistError(f"Give a calendar's name, or a number from 1 to {len(names)}.")
        self._save_settings(caldav_calendar=choices[answer.lower()])

    def _set_server(self, url: str, user: str, url_password: str | None) -> None:
        stored_password = find_password(url, user)
        password = url_password or self._password
        if not password and sys.stdin.isatty():
            password = getpass(f"Password{' (Enter keeps the stored one)' * bool(stored_password)}: ")
        if not (password or stored_password):
            raise CarAssistError(f"Give the password with --password-stdin, or in {PASSWORD_ENV_VAR}.")
        candidate_settings = self._settings.model_copy(update={"caldav_url": url, "caldav_user": user})
        try:
            print_report("Calendar server", sync.sync_server(candidate_settings, self._store, password))
        except PartialSyncError as error:  # the account works, so it is saved
            print_report("Calendar server", error.report)
            print_warning(str(error))
        self._save_settings(caldav_url=url, caldav_user=user)
        if password and not save_password(url, user, password):
            print_warning(
                f"There is no keyring here, so the password was not saved. Set {PASSWORD_ENV_VAR} for each sync."
            )


def _prompt(question: str) -> str:
    try:
        return input(f"{question} ").strip()
    except EOFError:
        print_line("")
        return ""


def _prompt_until_valid(question: str, apply_answer: Callable[[str], None]) -> None:
    """Repeat `question` until the answer is empty or `apply_answer` accepts it."""
    while answer := _prompt(question):
        try:
            return apply_answer(answer)
        except CarAssistError as error:
            print_warning(str(error))
