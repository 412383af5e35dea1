"""Background sync and on-demand forecasts, against loopback servers."""

import threading
from datetime import timedelta
from types import SimpleNamespace

import pytest

from carassist.config.settings import PASSWORD_ENV_VAR
from carassist.integrations.scheduler import SyncScheduler
from carassist.storage.factory import open_store
from tests.support.dialogue_harness import open_dialogue_harness
from tests.support.servers import PASSWORD, respond_with_forecasts
from tests.support.store import list_agenda, make_ics, make_settings, make_vevent

FEED = make_ics(make_vevent("Dentist"))


@pytest.fixture
def feed(http_server, store):
    http_server.response = FEED
    feed = SimpleNamespace(seconds=0, settings=make_settings(store.home, online=True, subscriptions=http_server.url))
    feed.scheduler = SyncScheduler(feed.settings, store, lambda: feed.seconds)
    return feed


def list_request_times(feed, http_server, end_seconds):
    request_times = []
    for feed.seconds in range(feed.seconds, end_seconds, 30):  # noqa: B020
        http_server.requests.clear()
        feed.scheduler.sync_if_due()
        request_times += [feed.seconds] * len(http_server.requests)
    return request_times


def test_scheduler_syncs_at_start_and_every_15_minutes(feed, http_server, store):
    assert list_request_times(feed, http_server, 2000) == [0, 900, 1800]
    assert (list_agenda(store), feed.scheduler.format_status()) == (["06-08 15:00 Dentist"], "synced 08:00")


def test_scheduler_backs_off_until_success(feed, http_server):
    http_server.response = 503, b""
    assert list_request_times(feed, http_server, 2000) == [0, 30, 90, 210, 450, 930, 1830]
    assert feed.scheduler.format_status() == "sync failed"
    http_server.response = FEED
    assert list_request_times(feed, http_server, 4000) == [2730, 3630]


def test_scheduler_syncs_after_suspend(feed, http_server):
    feed.scheduler.sync_if_due()
    feed.settings.now += timedelta(hours=1)
    feed.scheduler.sync_if_due()
    assert len(http_server.requests) == 2


@pytest.mark.parametrize(
    ("online", "demo", "temporary"), [(False, False, False), (True, True, False), (True, False, True)]
)
def test_scheduler_makes_no_request_when_offline_or_temporary(http_server, tmp_path, online, demo, temporary):
    settings = make_settings(tmp_path, online=online, demo=demo, caldav_url=http_server.url)
    with open_store(settings, temporary_copy=temporary) as store:
        (scheduler := SyncScheduler(settings, store)).notify_write()
        scheduler.sync_if_due()
        assert (http_server.requests, scheduler.format_status()) == ([], "")


def test_spoken_write_is_sent_before_interval_elapses(radicale, tmp_path, monkeypatch):
    monkeypatch.setenv(PASSWORD_ENV_VAR, PASSWORD)
    monkeypatch.setattr("carassist.integrations.scheduler.POLL_INTERVAL_SECONDS", 600)
    account = {"caldav_url": radicale.url, "caldav_user": radicale.user}
    with open_dialogue_harness(demo=False, home=tmp_path / "home", online=True, **account) as harness:
        harness.engine.sync_scheduler.sync_if_due()
        harness("reminder.add: remind me to {what.title stretch} {when.time in five minutes}")
        harness.engine.sync_scheduler.sync_if_due()
        assert harness.engine.get_overview().sync_status == "synced 08:00"
    assert "SUMMARY:Stretch" in radicale.client.get("personal/").text


def test_turn_is_saved_while_sync_waits_for_server(http_server, tmp_path, monkeypatch):
    monkeypatch.setattr("carassist.integrations.scheduler.POLL_INTERVAL_SECONDS", 0.01)
    has_request, may_respond = threading.Event(), threading.Event()
    http_server.response = lambda _: (has_request.set(), may_respond.wait(), FEED)[-1]
    with open_dialogue_harness(
        demo=False, home=tmp_path / "home", online=True, subscriptions=http_server.url
    ) as harness:
        assert has_request.wait(120)
        harness("reminder.add: remind me to {what.title stretch} {when.time in five minutes}")
        assert harness.get_events("stretch") and harness.engine.get_overview().sync_status == "syncing"
    may_respond.set()
    for thread in threading.enumerate():
        if thread.name == "sync":
            thread.join(120)


def test_forecast_is_fetched_by_commit_and_not_by_plan(http_server, monkeypatch):
    monkeypatch.setattr("carassist.integrations.weather.service.INITIAL_REFRESH_DELAY_SECONDS", 600)
    monkeypatch.setattr("carassist.integrations.weather.service.WeatherService.fetch.__defaults__", (120,))
    http_server.response = respond_with_forecasts
    with open_dialogue_harness(online=True, weather_url=http_server.url) as harness:
        plan = harness.plan("weather.query: what's the weather in {where.city omaha}")
        assert (http_server.requests, plan.pre_commit_text) == ([], "")
        assert harness.engine.commit(plan).reply.startswith("In Omaha today: overcast")
