"""Downloads forecasts and selects the locations that need one."""

import json
from collections.abc import Sequence
from contextlib import closing, suppress
from datetime import datetime, timedelta

from carassist.core.errors import CarAssistError
from carassist.core.geo import Point
from carassist.core.text import NAME_MATCH_THRESHOLD
from carassist.domain.forecast import Forecast
from carassist.integrations.weather.open_meteo import FORECAST_DAYS, build_query, parse_forecasts
from carassist.storage.store import Store

SERVICE_NAME = "the weather service"
MAX_FORECAST_POINTS = 20  # each counts as a call against Open-Meteo's daily quota
SHARED_FORECAST_RADIUS_METRES = 5_000
MAX_FORECAST_AGE = timedelta(hours=1)


def download_forecasts(url: str, points: Sequence[Point], store: Store) -> list[Forecast]:
    """Fetch the forecasts for `points` from `url` and store them atomically."""
    from carassist.integrations.http import HttpClient

    with closing(HttpClient(SERVICE_NAME, follow_redirects=True)) as client:
        response = client.request("GET", url, query=build_query(points))
    if not response.ok:
        reason = ""
        with suppress(ValueError, KeyError, TypeError):
            reason = f" ({str(json.loads(response.body)['reason'])[:120]})"
        raise CarAssistError(f"No forecast: {SERVICE_NAME} returned HTTP {response.status_text}{reason}.")
    forecasts = parse_forecasts(response.body, f"The response from {SERVICE_NAME}", store.events.clock(), store.cities)
    store.forecasts.save(*forecasts)
    return forecasts


def is_fresh(forecast: Forecast | None, now: datetime) -> bool:
    return forecast is not None and abs(now - forecast.fetched) < MAX_FORECAST_AGE and forecast.last_day >= now.date()


def select_forecast_points(store: Store, position: Point | None) -> list[Point]:
    """Return `position`, home, work and upcoming event locations, in that order.

    A point within SHARED_FORECAST_RADIUS_METRES of an earlier one is omitted.
    """
    now = store.events.clock()
    points = [position] if position else []
    points += [place.point for place in map(store.places.get_saved_place, ("home", "work")) if place]
    near = points[0] if points else None
    upcoming = store.calendar.find_between(now, now + timedelta(FORECAST_DAYS))
    locations = dict.fromkeys(occurrence.entry.location for occurrence in upcoming if occurrence.entry.location)
    points += filter(None, (_geocode_location(location, store, near) for location in list(locations)[:200]))
    selected: list[Point] = []
    for point in points:
        if all(point.distance_to(other) > SHARED_FORECAST_RADIUS_METRES for other in selected):
            selected.append(point)
    return selected[:MAX_FORECAST_POINTS]


def _geocode_location(location: str, store: Store, near: Point | None) -> Point | None:
    if city := store.cities.find_in_address(location, near):
        return city.point
    matches = store.places.search_by_name(location.partition(",")[0], near, 1)
    return matches[0][1].point if matches and matches[0][0] >= NAME_MATCH_THRESHOLD else None
