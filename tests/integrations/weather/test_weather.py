"""Tests of Open-Meteo response parsing, and of fetching from a loopback server."""

import json
import os
import threading
from contextlib import closing
from datetime import UTC, date, datetime

import pytest

from carassist.core.errors import CarAssistError
from carassist.core.geo import Point
from carassist.domain.records import Place
from carassist.integrations.weather.open_meteo import parse_forecasts
from carassist.integrations.weather.service import WeatherService
from carassist.storage.factory import open_store
from tests.support.servers import build_forecast_response, get_requested_points, respond_with_forecasts
from tests.support.store import MADISON, add_event, make_settings, parse_local_time

PARIS, ROME = Point(48.85341, 2.3488), Point(41.89193, 12.51133)
TIMEOUT_SECONDS = 120


def parse_response(store, response, fetched="06-07 08:00"):
    data = response if isinstance(response, bytes) else json.dumps(response).encode()
    return parse_forecasts(data, "reply", parse_local_time(fetched), store.cities)[0]


@pytest.fixture
def run_sync(http_server, command):
    http_server.response = respond_with_forecasts
    return lambda: command(
        "sync", "--no-calendars", "--weather-url", http_server.url, "--position", "43.07314,-89.40123"
    )


@pytest.fixture
def service(http_server, store):
    http_server.response = respond_with_forecasts
    with closing(
        WeatherService(make_settings(store.home, online=True, weather_url=http_server.url), store)
    ) as weather_service:
        yield weather_service


def fetch_forecast(service, point, timeout_seconds):
    service.fetch([point], timeout_seconds)
    return service.find_stored_forecast(point)


def join_weather_threads():
    for thread in threading.enumerate():
        if thread.name == "weather":
            thread.join(TIMEOUT_SECONDS)


def test_parser_applies_one_utc_offset_across_dst_transition(shared, store):
    recorded_response = json.loads((shared / "weather/forecast-toronto-imperial-dst.json").read_text("utf-8"))
    forecast = parse_response(store, recorded_response)
    assert forecast.hours[-1].start == datetime(2026, 3, 12, 4, tzinfo=UTC)
    assert forecast.hours[0].temperature == pytest.approx(
        (recorded_response["hourly"]["temperature_2m"][0] - 32) / 1.8, abs=0.01
    )
    assert forecast.days[0].high == pytest.approx(
        (recorded_response["daily"]["temperature_2m_max"][0] - 32) / 1.8, abs=0.01
    )


@pytest.mark.parametrize("name", ["metric-gmt", "nulls", "toronto-imperial-dst", "unixtime-legacy-names"])
def test_sync_stores_recorded_responses_unchanged(shared, http_server, run_sync, store, name):
    http_server.response = (shared / f"weather/forecast-{name}.json").read_bytes()
    assert "Weather data by Open-Meteo.com" in run_sync().stdout
    expected = parse_response(store, http_server.response)
    stored = store.forecasts.find_nearest(expected.point)
    assert [(hour.start.timestamp(), *hour[1:]) for hour in stored.hours] == [
        (hour.start.timestamp(), *hour[1:]) for hour in expected.hours
    ]
    assert stored.days == expected.days
    assert stored.days


def test_parser_shifts_rain_to_preceding_hour_within_same_day(store):
    response = build_forecast_response()
    response["hourly"]["precipitation_probability"] = [80 * (hour in (15, 24)) for hour in range(48)]
    forecast = parse_response(store, response)
    assert [hour.start for hour in forecast.hours if hour.rain_chance] == [parse_local_time("06-07 14:00")]
    assert forecast.days[0][:5] == (date(2027, 6, 7), 20, 20, 3, 80)


@pytest.mark.parametrize(
    ("overrides", "expected_error"),
    [
        ({"latitude": 143}, "latitude 143 is out of range"),
        ({"utc_offset_seconds": None}, "no 'utc_offset_seconds'"),
        ({"hourly_units": {"temperature_2m": "K"}}, "unit 'K'"),
        ({"hourly": {"time": ["2027-06-07T00:00"], "temperature_2m": [1, 2]}}, "one value for each time"),
        ({"hourly": {"time": ["07/06/2027"], "temperature_2m": [1]}}, "'07/06/2027' is not a time"),
        ({"hourly": {"time": ["2027-06-07T00:00"], "temperature_2m": ["warm"]}}, "'warm' where a number is expected"),
        ({"hourly": None}, "no 'hourly' or 'daily'"),
    ],
)
def test_parser_error_describes_invalid_field(store, overrides, expected_error):
    with pytest.raises(CarAssistError, match=expected_error):
        parse_response(store, build_forecast_response() | overrides)


def test_find_nearest_returns_nearest_fresh_forecast_within_25_km(store):
    store.forecasts.save(parse_response(store, build_forecast_response(43.07, -89.4, 10), "06-06 08:00"))
    assert store.forecasts.find_nearest(Point(43.29, -89.4)).hours[0].temperature == 10
    assert store.forecasts.find_nearest(Point(43.30, -89.4)) is None
    store.forecasts.save(parse_response(store, build_forecast_response(43.2, -89.4, 20)))
    assert store.forecasts.find_nearest(MADISON).hours[0].temperature == 20
    store.forecasts.save(parse_response(store, build_forecast_response(43.07, -89.4, 30), "06-07 07:00"))
    assert store.forecasts.find_nearest(MADISON).hours[0].temperature == 30


def test_sync_requests_rounded_position_home_work_and_event_locations(http_server, run_sync, store):
    places = {"home": Point(43.18361, -89.21373), "work": Point(43.0745, -89.4), "cafe": Point(43.47109, -89.74429)}
    store.places.add(
        Place("Crumbs" if category == "cafe" else "", category, point) for category, point in places.items()
    )
    add_event(store, "Client", "06-09 10:00", location="200 E Wells St, Milwaukee, WI 53202, USA")
    add_event(store, "Coffee", "06-10 10:00", location="Crumbs")
    add_event(store, "Call", "06-10 12:00", location="Zoom")
    add_event(store, "Far off", "08-10 10:00", location="Denver")
    add_event(store, "Past", "06-01 10:00", location="Boston")
    assert run_sync().stdout.startswith(
        "Weather: forecast for Madison, Sun Prairie, Milwaukee, Baraboo until 2027-06-08."
    )
    assert get_requested_points(*http_server.requests) == [
        (43.07, -89.4),
        (43.18, -89.21),
        (43.04, -87.91),
        (43.47, -89.74),
    ]
    assert store.forecasts.find_nearest(store.cities.find("Milwaukee")[0].point)


@pytest.mark.parametrize(
    ("response", "expected_error"),
    [
        ((400, b'{"error":true,"reason":"Latitude must be in range"}'), "400 Bad Request (Latitude must be in range)"),
        ((429, b'{"error":true,"reason":"Daily limit"}'), "429 Too Many Requests (Daily limit)"),
        ((503, b"<html>"), "503 Service Unavailable."),
        (b"<html>Sign in</html>", "not valid JSON"),
        (None, "timed out"),
    ],
)
def test_sync_reports_error_and_keeps_stored_forecast_on_failure(
    http_server, run_sync, store, monkeypatch, response, expected_error
):
    run_sync()
    http_server.response = response
    if response is None:
        monkeypatch.setattr("carassist.integrations.http.IDLE_TIMEOUT_SECONDS", 0.05)
        http_server.release_event.clear()
    result = run_sync()
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert expected_error in result.stderr
    assert store.forecasts.find_nearest(MADISON)


def test_service_makes_no_request_when_offline(http_server, store, monkeypatch):
    monkeypatch.setattr("carassist.integrations.weather.service.INITIAL_REFRESH_DELAY_SECONDS", 0)
    service = WeatherService(make_settings(store.home, weather_url=http_server.url), store)
    service.start()
    assert fetch_forecast(service, PARIS, TIMEOUT_SECONDS) is None
    assert not http_server.requests
    assert not any(thread.name == "weather" for thread in threading.enumerate())


def test_service_fetches_missing_forecast_once(http_server, service):
    assert fetch_forecast(service, PARIS, TIMEOUT_SECONDS).point == Point(48.85, 2.35)
    assert fetch_forecast(service, PARIS, TIMEOUT_SECONDS)
    assert len(http_server.requests) == 1


def test_fetch_continues_in_background_after_timeout(http_server, service):
    http_server.release_event.clear()
    assert fetch_forecast(service, PARIS, 0.01) is None
    assert fetch_forecast(service, PARIS, 0.01) is None
    assert service.needs_fetch(PARIS)
    http_server.release_event.set()
    join_weather_threads()
    assert fetch_forecast(service, PARIS, 0)
    assert len(http_server.requests) == 1


def test_fetch_sends_one_request_for_several_points(http_server, service):
    service.fetch([PARIS, ROME], TIMEOUT_SECONDS)
    assert get_requested_points(*http_server.requests) == [(48.85, 2.35), (41.89, 12.51)]


def test_service_delays_retry_after_failure(http_server, service):
    http_server.response = 429, b""
    assert [fetch_forecast(service, PARIS, TIMEOUT_SECONDS) for _ in range(3)] == [None] * 3
    assert (len(http_server.requests), service.needs_fetch(PARIS)) == (1, False)


def test_background_refresh_tracks_position_and_survives_failure(http_server, service, store, monkeypatch):
    monkeypatch.setattr("carassist.integrations.weather.service.INITIAL_REFRESH_DELAY_SECONDS", 0)
    monkeypatch.setattr("carassist.integrations.weather.service.REFRESH_INTERVAL_SECONDS", 0)
    http_server.response = lambda request: (
        respond_with_forecasts(request) if len(http_server.requests) > 1 else (500, b"")
    )
    route = [PARIS, PARIS, PARIS, ROME]

    def get_position():
        if len(route) == 1:
            service.close()
        return route.pop(0)

    service.start(get_position)
    join_weather_threads()
    assert [get_requested_points(request) for request in http_server.requests] == [[(48.85, 2.35)]] * 2 + [
        [(41.89, 12.51)]
    ]
    assert store.forecasts.find_nearest(ROME)


def test_service_refreshes_stale_forecast(http_server, service, store):
    fetch_forecast(service, PARIS, TIMEOUT_SECONDS)
    later_settings = make_settings(store.home, online=True, weather_url=http_server.url, now="2027-06-07T10:00")
    with open_store(later_settings) as reopened:
        assert fetch_forecast(
            WeatherService(later_settings, reopened), PARIS, TIMEOUT_SECONDS
        ).fetched == parse_local_time("06-07 10:00")


def test_import_keeps_newer_forecast_when_file_is_older(store, command, tmp_path):
    newer = json.dumps(build_forecast_response(temperature=25.0))
    older = json.dumps(build_forecast_response(temperature=5.0)).replace("06-07", "06-06").replace("06-08", "06-07")
    for name, text in (("newer.json", newer), ("older.json", older)):
        (tmp_path / name).write_text(text)
        result = command("import", tmp_path / name)
    assert "A newer forecast for Madison was kept" in result.stdout + result.stderr
    assert [day.high for day in store.forecasts.find_nearest(MADISON).days] == [5, 25, 25]


def build_hourly_response(first_day, hour_count, temperature):
    times = [f"2027-06-{first_day + hour // 24:02}T{hour % 24:02}:00" for hour in range(hour_count)]
    return build_forecast_response() | {"hourly": {"time": times, "temperature_2m": [temperature] * hour_count}}


@pytest.mark.parametrize("order", [1, -1])
def test_import_keeps_newest_data_for_each_hour(store, command, tmp_path, order):
    for response in [build_hourly_response(7, 30, -2), build_hourly_response(4, 7 * 24, 15)][::order]:
        (tmp_path / "forecast.json").write_text(json.dumps(response))
        command("import", tmp_path / "forecast.json")
    forecast = store.forecasts.find_nearest(MADISON)
    assert [hour.temperature for hour in forecast.hours[3 * 24 :]] == [-2] * 30 + [15] * 66
    assert [(day.low, day.high) for day in forecast.days[3:6]] == [(-2, -2), (-2, 15), (15, 15)]
    assert forecast.get_issue_time([date(2027, 6, 7)]) == parse_local_time("06-07 08:00")
    assert forecast.get_issue_time([date(2027, 6, 9)]) == parse_local_time("06-04 00:00")


def test_import_orders_files_of_one_day_by_modification_time(store, command, tmp_path):
    for temperature, modified in ((1, "06-07 07:00"), (9, "06-07 05:00")):
        (path := tmp_path / "forecast.json").write_text(json.dumps(build_hourly_response(7, 48, temperature)))
        os.utime(path, (parse_local_time(modified).timestamp(),) * 2)
        command("import", path)
    assert store.forecasts.find_nearest(MADISON).days[0].high == 1


def test_parser_takes_issue_time_from_current_block(store):
    response = build_hourly_response(1, 240, 5) | {"current": {"time": "2027-06-06T14:15"}}
    assert parse_response(store, response).fetched == parse_local_time("06-06 14:15")
