"""`carassist sync`: synchronize calendars and fetch forecasts."""

from contextlib import closing
from typing import Annotated

import typer

from carassist.cli.jobs import reject_demo_mode, run_jobs
from carassist.cli.output import print_line
from carassist.config.settings import Settings
from carassist.core.geo import Point


def run_sync(
    settings: Settings,
    calendars: Annotated[
        bool, typer.Option("--calendars/--no-calendars", help="Sync the calendar server and the subscriptions.")
    ] = True,
    weather: Annotated[bool, typer.Option("--weather/--no-weather", help="Fetch forecasts from Open-Meteo.")] = True,
) -> None:
    """Sync your calendars and fetch forecasts.

    Spoken changes wait until a sync can send them. Forecasts are for here, home, work and the places of coming events.
    """
    from carassist.integrations.sync import iter_calendar_jobs, sync_weather
    from carassist.storage.factory import open_store

    reject_demo_mode(settings)
    with open_store(settings) as store:
        jobs = list(iter_calendar_jobs(settings, store)) if calendars else []
        if calendars and not jobs:
            print_line("Calendar: none to sync. Add one with `carassist setup`")
        if weather:
            jobs.append(("Weather", lambda: sync_weather(settings, store, _get_position(settings))))
        run_jobs(jobs, prefix_errors=True)


def _get_position(settings: Settings) -> Point | None:
    from carassist.navigation.position import PositionProvider

    with closing(PositionProvider(settings)) as provider:
        provider.start(timeout_seconds=3)
        fix = provider.get_fix()
    return fix.point if fix else None
