"""`carassist import`: import data files into the store."""

from functools import partial
from typing import Annotated, Literal

import typer

from carassist.cli.jobs import reject_demo_mode, run_jobs
from carassist.config.settings import Settings


def run_import(
    settings: Settings,
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help=".ics, .zip of .ics, Open-Meteo .json, .csv or .osm.pbf.")
    ],
    date_order: Annotated[
        Literal["mdy", "dmy"] | None,
        typer.Option("--date-order", help="Whether the month or the day comes first in an Outlook calendar's CSV."),
    ] = None,
) -> None:
    """Import calendars, forecasts, places and maps.

    Each file is imported whole or not at all, and a newer version of a calendar applies its changes and deletions.
    A map may also be an address.
    """
    from carassist.integrations.importer import import_source
    from carassist.storage.factory import open_store

    reject_demo_mode(settings)
    with open_store(settings) as store:
        run_jobs(
            (file.partition("?")[0].rpartition("/")[2], partial(import_source, file, store, date_order))
            for file in files
        )
