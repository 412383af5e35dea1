"""Imports one file or map URL, selecting the format by its suffix."""

import zipfile
import zlib
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from zoneinfo import ZoneInfo

from carassist.core.encoding import decode_text
from carassist.core.errors import CarAssistError
from carassist.domain.forecast import Forecast
from carassist.ical.reader import ParsedCalendar, parse_calendar
from carassist.integrations.files import ImportReport, check_size, read_file_with_size_limit
from carassist.integrations.outlook_csv import DateOrder, is_outlook_calendar, parse_outlook_calendar
from carassist.integrations.weather.open_meteo import parse_forecasts
from carassist.storage.store import Store

CALENDAR_SUFFIXES = (".ics", ".ical", ".icalendar", ".zip")
MAP_SUFFIXES = (".pbf", ".osm", ".osm.bz2")
PLACE_LIST_SUFFIXES = (".csv", ".tsv")


def import_source(source: str, store: Store, date_order: DateOrder | None = None) -> ImportReport:
    """Import `source`, a file path or a map URL, atomically. Raise CarAssistError on failure.

    `date_order` applies to the dates of a calendar in CSV.
    """
    path, lowercase_source = Path(source), source.lower()
    if "://" in source and not lowercase_source.partition("?")[0].endswith(MAP_SUFFIXES):
        raise CarAssistError("Only a map can be imported from an address. For a calendar: carassist setup --calendar")
    if "://" in source or lowercase_source.endswith(MAP_SUFFIXES):
        from carassist.integrations.osm.importer import import_map

        return ImportReport(import_map(source, store.home))
    if lowercase_source.endswith(PLACE_LIST_SUFFIXES):
        if is_outlook_calendar(text := decode_text(read_file_with_size_limit(path), path.name)):
            calendar = parse_outlook_calendar(text, path.name, ZoneInfo(str(store.events.clock().tzinfo)), date_order)
            return _import_calendars({"": calendar}, path, store)
        from carassist.integrations.csv import import_places

        return import_places(path, store)
    if lowercase_source.endswith(".json"):
        return _import_forecasts(path, store)
    if (
        lowercase_source.endswith(CALENDAR_SUFFIXES)
        or b"BEGIN:VCALENDAR" in read_file_with_size_limit(path)[:200].upper()
    ):
        return _import_calendar(path, store)
    supported_formats = "a calendar (.ics), forecast (.json), list of places (.csv) or map (.osm.pbf)"
    raise CarAssistError(f"Cannot tell what {path.name} holds. Import {supported_formats}.")


def _import_calendar(path: Path, store: Store) -> ImportReport:
    data = read_file_with_size_limit(path)
    is_archive = path.suffix.lower() == ".zip"
    members = _read_zipped_calendars(data, path.name) if is_archive else {"": parse_calendar(data, path.name)}
    return _import_calendars(members, path, store)


def _import_calendars(members: dict[str, ParsedCalendar], path: Path, store: Store) -> ImportReport:
    """Import the calendars of the file at `path`, keyed by their name in the archive, or by "" if it is not one."""
    files = list(members.values())
    errors = [reason for file in files for reason in file.errors.values()]
    if errors and not any(file.events for file in files):
        raise CarAssistError(f"{path.name} has no usable event. {errors[0]}")
    result = store.importer.import_calendars(files, [ascii(str(path.resolve() / member)) for member in members])
    warnings = (*errors, *(warning for file in files for warning in file.warnings), *result.warnings)
    return ImportReport(result.format_summary("no events") + f", {len(errors)} left out" * bool(errors), warnings)


def _read_zipped_calendars(data: bytes, name: str) -> dict[str, ParsedCalendar]:
    """Parse every .ics member of a zip archive. Google Calendar exports one member per calendar."""
    try:
        with zipfile.ZipFile(BytesIO(data)) as archive:
            members = [member for member in archive.infolist() if member.filename.lower().endswith(".ics")]
            members = [member for member in members if not member.filename.startswith("__MACOSX/")]
            if not members:
                raise CarAssistError(f"{name} holds no .ics file.")
            check_size(sum(member.file_size for member in members), f"Unpacked, {name}")
            return {
                member.filename: parse_calendar(archive.read(member), f"{member.filename} in {name}")
                for member in members
            }
    except zipfile.BadZipFile, zlib.error, RuntimeError, EOFError:
        raise CarAssistError(f"{name} is not a readable zip file.") from None


def _import_forecasts(path: Path, store: Store) -> ImportReport:
    text, now = decode_text(read_file_with_size_limit(path), path.name), store.events.clock()
    forecasts = parse_forecasts(text, path.name, now, store.cities, datetime.fromtimestamp(path.stat().st_mtime, UTC))
    outdated = [forecast for forecast in forecasts if store.forecasts.has_newer_forecast(forecast)]
    store.forecasts.save(*forecasts)
    report = build_forecast_report(forecasts, store)
    skip_warnings = [
        f"A newer forecast for {_format_forecast_location(forecast, store)} was kept for the hours that it covers."
        for forecast in outdated
    ]
    return ImportReport(report.summary, (*report.warnings, *skip_warnings))


def _format_forecast_location(forecast: Forecast, store: Store) -> str:
    city = store.cities.find_nearest(forecast.point)
    return city.name if city else f"{forecast.point.lat:.2f},{forecast.point.lon:.2f}"


def build_forecast_report(forecasts: list[Forecast], store: Store) -> ImportReport:
    """Summarize the locations and common end date of `forecasts`, with a warning for each expired one."""
    locations, warnings = [], []
    for forecast in forecasts:
        locations.append(_format_forecast_location(forecast, store))
        if forecast.last_day < store.events.clock().date():
            warnings.append(f"The forecast for {locations[-1]} has expired.")
    last_day = min(forecast.last_day for forecast in forecasts)
    return ImportReport(f"forecast for {', '.join(dict.fromkeys(locations))} until {last_day}", tuple(warnings))
