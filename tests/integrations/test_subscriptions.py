"""Read-only calendar subscriptions over HTTP."""

import logging

import pytest

from carassist.integrations.sync import normalize_calendar_url
from tests.support.store import cancel_event, change_event, find_occurrence, list_agenda, make_ics, make_vevent

MATCH, FINAL = make_vevent("Match"), make_vevent("Final", "20270612T140000")


@pytest.fixture
def sync(http_server, command):
    def run(*paths):
        urls = " ".join(http_server.url + path for path in paths or ["/private-t0ken/basic.ics"])
        return command("sync", "--no-weather", "--subscriptions", urls)

    return run


def test_subscription_is_mirrored_read_only(http_server, sync, store):
    http_server.response = make_ics(MATCH, FINAL)
    assert sync().stdout == "Subscription 1: 2 added\n"
    http_server.response = make_ics(make_vevent("Final", "20270612T160000"))
    assert sync().stdout == "Subscription 1: 1 updated, 1 removed\n"
    assert list_agenda(store) == ["06-12 16:00 Final"]
    assert {request.command for request in http_server.requests} == {"GET"}


def test_local_changes_survive_refresh(http_server, sync, store):
    http_server.response = make_ics(MATCH, FINAL)
    sync()
    cancel_event(store, find_occurrence(store, "Match"))
    change_event(store, find_occurrence(store, "Final"), "06-12 13:00")
    http_server.response = make_ics(MATCH, make_vevent("Final", "20270612T140000", "DTSTAMP:20270607T140000Z"))
    sync()
    assert (list_agenda(store), store.pop_notices()) == (["06-12 13:00 Final"], [])


def test_invalid_event_keeps_last_valid_version(http_server, sync, store):
    http_server.response = make_ics(MATCH)
    sync()
    http_server.response = make_ics(make_vevent("Match", "2027-13-45"), FINAL)
    assert "'Match'" in sync().stderr
    assert list_agenda(store) == ["06-08 15:00 Match", "06-12 14:00 Final"]


def test_new_url_takes_over_events_and_removed_url_deletes_them(http_server, sync, store, command):
    http_server.response = make_ics(MATCH, FINAL)
    sync("/old.ics")
    cancel_event(store, find_occurrence(store, "Match"))
    for http_server.response in ((503, b""), make_ics(MATCH, FINAL)):
        sync("/new.ics")
    assert list_agenda(store) == ["06-12 14:00 Final"]
    assert "no longer listed: 1 removed" in command("sync", "--no-weather").stdout
    assert list_agenda(store) == []


@pytest.mark.parametrize(
    ("response", "expected_message"),
    [
        ((404, b"no /private-t0ken/basic.ics here"), "404 Not Found"),
        (b"<html>/private-t0ken/</html>", "not an iCalendar file"),
        (b"", "empty"),
        (make_ics(FINAL)[:-20], "truncated"),
        ((200, b"BEGIN:VCALENDAR", {"Content-Length": 999}), "connection was interrupted"),
        ((302, b"", {"Location": "/private-t0ken/basic.ics"}), "too many redirects"),
    ],
)
def test_failure_reports_cause_without_url_and_keeps_events(
    http_server, sync, store, caplog, response, expected_message
):
    caplog.set_level(logging.DEBUG)
    http_server.response = make_ics(MATCH)
    sync()
    http_server.response = response
    result = sync()
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert expected_message in result.stderr
    assert "t0ken" not in result.stdout + result.stderr + caplog.text
    assert not any(b"t0ken" in path.read_bytes() for path in store.home.iterdir())
    assert list_agenda(store) == ["06-08 15:00 Match"]


def test_failing_subscription_does_not_block_next(http_server, sync, store):
    http_server.response = lambda request: make_ics(MATCH) if request.path == "/good.ics" else (500, b"")
    assert sync("/bad.ics", "/good.ics").returncode == 1
    assert list_agenda(store) == ["06-08 15:00 Match"]


def test_oversized_response_is_rejected(http_server, sync, monkeypatch):
    monkeypatch.setattr("carassist.integrations.files.MAX_INPUT_BYTES", 1_000_000)
    http_server.response = b" " * 2_000_000
    assert "over the limit of 1 MB" in sync().stderr


@pytest.mark.parametrize("url", ["webcal://example.org/a.ics", " WEBCALS://example.org/a.ics", "example.org/a.ics"])
def test_normalize_calendar_url_converts_webcal_and_missing_scheme(url):
    assert normalize_calendar_url(url) == "https://example.org/a.ics"
