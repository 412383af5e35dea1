"""`carassist doctor`: run diagnostics and print a remedy for each failure. It downloads nothing."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import timedelta
from typing import TYPE_CHECKING, Literal, NamedTuple

import typer

from carassist.cli.output import print_line
from carassist.config.settings import Settings
from carassist.core.errors import CarAssistError

if TYPE_CHECKING:
    from carassist.core.geo import Point
    from carassist.storage.store import Store

GPS_FIX_TIMEOUT_SECONDS = 3.0  # a receiver reports every second or two


class CheckResult(NamedTuple):
    status: Literal["ok", "todo", "FAULT"]  # todo: nothing is broken, but some requests cannot be answered yet
    component: str
    detail: str


def run_doctor(settings: Settings) -> None:
    """Check the devices, models, voice and store.

    It names the fix for each problem, and ends with status 1 if something is broken.
    """
    checks: dict[str, Callable[[Settings], Iterator[CheckResult]]] = {
        "Sound": _check_audio,
        "Understanding": _check_model,
        "Store": _check_store,
    }
    fault_count = 0
    for component, run_check in checks.items():
        for result in _report_errors_as_faults(component, run_check(settings)):
            fault_count += result.status == "FAULT"
            print_line(f"{result.status:<6}{result.component:<15}{result.detail}")
    print_line(f"{fault_count} fault{'s' * (fault_count != 1)} to fix." if fault_count else "Nothing is broken.")
    raise typer.Exit(1 if fault_count else 0)


def _report_errors_as_faults(component: str, results: Iterator[CheckResult]) -> Iterator[CheckResult]:
    try:
        yield from results
    except CarAssistError as error:
        yield CheckResult("FAULT", component, str(error))


def _check_audio(settings: Settings) -> Iterator[CheckResult]:
    from carassist.pipeline.audio_diagnostics import run_audio_checks

    for component, is_ok, detail in run_audio_checks(settings):
        yield CheckResult("ok" if is_ok else "FAULT", component, detail)


def _check_model(settings: Settings) -> Iterator[CheckResult]:
    from carassist.nlu.iswitch.model import ISwitch

    try:
        ISwitch.load(settings.model)
    except CarAssistError as error:
        remedy = "Correct or remove the model setting." if settings.model else "Install carassist again."
        raise CarAssistError(f"{error} {remedy}") from error
    yield CheckResult("ok", "Understanding", str(settings.model or "The model that came with carassist."))


def _check_store(settings: Settings) -> Iterator[CheckResult]:
    from carassist.storage.factory import DEMO_POSITION, open_store

    position, result = _check_position(settings, DEMO_POSITION if settings.demo else None)
    if result.status != "todo":
        yield result
    existing_ancestor = next(
        directory for directory in (settings.home, *settings.home.absolute().parents) if directory.exists()
    )
    if not settings.demo and not (existing_ancestor.is_dir() and os.access(existing_ancestor, os.W_OK)):
        raise CarAssistError(f"Cannot keep data in {settings.home}. Set --home to a writable directory.")
    with open_store(settings, temporary_copy=True) as store:
        yield CheckResult("ok", "Store", "The demo world." if settings.demo else str(settings.home))
        if result.status == "todo" and (home := store.places.get_saved_place("home")):
            position = home.point
            yield CheckResult("ok", "Position", "Taken to be home. Set --gpsd or --position for where the car is.")
        elif result.status == "todo":
            yield result
        yield _check_calendar(settings, store)
        yield _check_forecast(settings, store, position)
        yield from _check_map(store)


def _check_position(settings: Settings, fallback: Point | None) -> tuple[Point | None, CheckResult]:
    from carassist.navigation.position import PositionProvider

    try:
        with closing(PositionProvider(settings.model_copy(update={"position": None}))) as provider:
            provider.start(GPS_FIX_TIMEOUT_SECONDS)
            fix = provider.get_fix()
    except CarAssistError as error:
        return settings.position, CheckResult("FAULT", "Position", str(error))
    point = fix.point if fix else settings.position or fallback
    if provider.has_receiver and not fix:
        message = f"No position from gpsd at {settings.gpsd}. Start gpsd, and give the receiver a view of the sky."
        return point, CheckResult("FAULT", "Position", message)
    if not point:
        return None, CheckResult("todo", "Position", "Unknown. Run `carassist setup`, or set --position or --gpsd.")
    return point, CheckResult("ok", "Position", f"{point.lat:.4f},{point.lon:.4f}, {'live' if fix else 'fixed'}.")


def _check_calendar(settings: Settings, store: Store) -> CheckResult:
    if store.calendar.is_empty():
        return CheckResult("todo", "Calendar", "Empty. Run `carassist import FILE.ics` or `carassist setup`.")
    now = settings.get_current_time()
    event_count = len(store.calendar.find_between(now, now + timedelta(days=7)))
    return CheckResult("ok", "Calendar", f"{event_count} in the next seven days, in the time zone {settings.timezone}.")


def _check_forecast(settings: Settings, store: Store, position: Point | None) -> CheckResult:
    remedy = "Run `carassist sync` with the network on."
    forecast = store.forecasts.find_nearest(position) if position else None
    if not forecast:
        return CheckResult("todo", "Forecast", f"None for here. {remedy}" if position else "It needs a position.")
    if forecast.last_day < settings.get_current_time().date():
        return CheckResult("todo", "Forecast", f"It ran out on {forecast.last_day}. {remedy}")
    return CheckResult("ok", "Forecast", f"Until {forecast.last_day}.")


def _check_map(store: Store) -> Iterator[CheckResult]:
    from carassist.navigation.router import Router

    remedy = "Run `carassist import REGION.osm.pbf` with an OpenStreetMap extract."
    if store.places.is_empty():
        yield CheckResult("todo", "Places", f"None. {remedy}")
    else:
        yield CheckResult("ok", "Places", "From the map." if store.places.has_map else "Your own; there is no map.")
    if Router(store.home).has_road_network:
        yield CheckResult("ok", "Roads", "Times and directions follow the map.")
    else:
        yield CheckResult("todo", "Roads", f"Distances are straight-line estimates. {remedy}")
