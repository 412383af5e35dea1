"""CalDAV sync when listings are incomplete, writes fail or their responses are lost, or no calendar is chosen."""

import re

import pytest

from carassist.domain.records import ChangeEvent, Undo, UndoableTransaction
from carassist.integrations.files import PartialSyncError
from tests.integrations.caldav.hooks import make_rewrite_hook, make_status_hook
from tests.support.memory_caldav import EMPTY_MULTISTATUS
from tests.support.servers import PASSWORD
from tests.support.store import (
    add_event,
    cancel_event,
    change_event,
    find_occurrence,
    list_agenda,
    make_ics,
    make_vevent,
)

CLUB_ENTRY = re.compile(rb"<response><href>[^<]*/club/</href>.*?</response>", re.DOTALL)
FAILED_ENTRY = b"<response><href>club/</href><status>HTTP/1.1 500 Internal Server Error</status></response>"
LISTING_FAULTS = {
    "failed REPORT": {"REPORT": make_status_hook("500 Error", path="/club/")},
    "forbidden REPORT": {"REPORT": make_status_hook("403 Forbidden", path="/club/")},
    "empty REPORT": {"REPORT": make_status_hook("207 Multi-Status", path="/club/", body=EMPTY_MULTISTATUS)},
    "empty REPORT and PROPFIND": dict.fromkeys(
        ("REPORT", "PROPFIND"), make_status_hook("207 Multi-Status", path="/club/", body=EMPTY_MULTISTATUS)
    ),
    "omitted entry": {"PROPFIND": make_rewrite_hook(lambda body: CLUB_ENTRY.sub(b"", body))},
    "failed entry": {"PROPFIND": make_rewrite_hook(lambda body: CLUB_ENTRY.sub(FAILED_ENTRY, body))},
}


@pytest.fixture
def run_sync_command(account, command, monkeypatch):
    monkeypatch.setenv("CARASSIST_CALDAV_PASSWORD", PASSWORD)
    return lambda *flags: command(
        "sync", "--no-weather", "--caldav-url", account.url, "--caldav-user", account.user, *flags
    )


def test_sync_sends_no_new_event_until_calendar_is_chosen(server, run_sync_command, store):
    server.create_calendar("club")
    add_event(store, "Call the lawyer", reminder=True)
    assert "no calendar is chosen" in run_sync_command().stderr
    assert server.list_titles() == server.list_titles("club") == []
    assert re.search("1 sent. New events go to .*personal", run_sync_command("--caldav-calendar", "personal").stdout)
    assert (server.list_titles(), server.list_titles("club")) == (["Call the lawyer"], [])


@pytest.mark.parametrize("fault", ["omitted entry", "failed entry"])
def test_sync_does_not_default_to_only_listed_calendar(radicale, sync, store, fault):
    radicale.create_calendar("club")
    sync()
    add_event(store, "Haircut")
    radicale.hooks.update(LISTING_FAULTS[fault])
    with pytest.raises(PartialSyncError):
        sync()
    assert radicale.list_titles() == []


def test_setup_asks_which_calendar_gets_new_events(radicale, command, store, monkeypatch):
    monkeypatch.setenv("CARASSIST_CALDAV_PASSWORD", PASSWORD)
    radicale.create_calendar("club")
    add_event(store, "Haircut")
    assert "Which calendar" in command("setup", stdin_text=f"\n\n\n{radicale.url}\n{radicale.user}\n3\n1\n\n").stdout
    command("sync", "--no-weather")
    assert (radicale.list_titles(), radicale.list_titles("club")) == ([], ["Haircut"])


@pytest.mark.parametrize("fault", LISTING_FAULTS)
def test_incomplete_listing_keeps_local_changes_and_syncs_other_calendars(radicale, sync, store, fault):
    radicale.create_calendar("club")
    for title in ("Match", "Training", "Dinner"):
        radicale.put(title, make_ics(make_vevent(title)), "club")
    sync()
    cancel_event(store, find_occurrence(store, "Match"))
    change_event(store, find_occurrence(store, "Training"), "06-09 10:00")
    add_event(store, "Haircut", "06-10 10:00")
    expected = list_agenda(store)
    radicale.hooks.update(LISTING_FAULTS[fault])
    with pytest.raises(PartialSyncError, match="club was not synced"):
        sync(caldav_calendar="personal")
    assert (list_agenda(store), radicale.list_titles()) == (expected, ["Haircut"])
    radicale.hooks.clear()
    sync(caldav_calendar="personal")
    assert (list_agenda(store), store.pop_notices()) == (expected, [])
    assert (radicale.list_titles(), radicale.list_titles("club")) == (["Haircut"], ["Dinner", "Training"])


def test_changed_event_is_not_doubled_after_move_to_calendar_with_empty_listing(radicale, sync, store, dentist):
    radicale.create_calendar("club")
    change_event(store, dentist, "06-09 10:00")
    radicale.put("dentist", radicale.client.get("personal/dentist.ics").content, "club")
    radicale.delete("dentist")
    radicale.hooks.update(LISTING_FAULTS["empty REPORT"])
    sync()
    assert (radicale.list_titles(), radicale.list_titles("club")) == ([], ["Dentist"])
    assert "20270609T100000" in radicale.export_text("club")


def test_restore_recreates_events_after_server_calendar_is_wiped(server, sync, store, command):
    add_event(store, "Haircut")
    sync()
    server.delete_calendar("personal")
    server.create_calendar("personal")
    assert "Removed Haircut on 2027-06-08." in sync().warnings
    assert command("restore", "--all").stdout == "Restored Haircut on 2027-06-08\n"
    sync()
    assert (list_agenda(store), server.list_titles()) == (["06-08 15:00 Haircut"], ["Haircut"])


def test_changed_event_of_deleted_calendar_reaches_no_other_calendar(server, sync, store):
    server.create_calendar("club")
    for title in ("Match", "Training"):
        server.put(title, make_ics(make_vevent(title)), "club")
    sync()
    change_event(store, find_occurrence(store, "Match"), "06-09 10:00")
    server.delete_calendar("club")
    sync()
    assert (list_agenda(store), server.list_titles()) == (["06-09 10:00 Match"], [])


def test_split_series_and_undone_cancellation_stay_in_their_calendar(server, sync, store):
    server.create_calendar("club")
    server.put("a", make_ics(make_vevent("Training", "20270608T150000", "RRULE:FREQ=WEEKLY")), "club")
    server.put("b", make_ics(make_vevent("Match")), "club")
    sync()
    later = find_occurrence(store, "Training", "06-14")
    write = ChangeEvent(later, later.entry.__replace__(location="Gym"), successor_uid="successor")
    store.apply([UndoableTransaction("splitting", (write,))])
    cancel_event(store, find_occurrence(store, "Match"))
    sync(caldav_calendar="personal")
    store.apply([Undo()])
    sync(caldav_calendar="personal")
    assert (server.list_titles(), server.list_titles("club")) == ([], ["Match", "Training", "Training"])


@pytest.mark.parametrize("is_reminder", [False, True])
@pytest.mark.parametrize("is_cancelled", [False, True])
def test_sync_recognizes_own_write_after_lost_response(radicale, sync, store, is_cancelled, is_reminder):
    add_event(store, "Haircut", reminder=is_reminder)
    radicale.hooks["PUT"] = make_status_hook("504 Gateway Timeout", process_request=True)
    with pytest.raises(PartialSyncError):
        sync()
    radicale.hooks.clear()
    haircut = find_occurrence(store, "Haircut")
    cancel_event(store, haircut) if is_cancelled else change_event(store, haircut, "06-09 10:00")
    sync()
    assert (list_agenda(store), radicale.list_titles()) == (
        ([], []) if is_cancelled else (["06-09 10:00 Haircut"], ["Haircut"])
    )
    assert store.pop_notices() == []


@pytest.mark.parametrize("status", ["403 Forbidden", "412 Precondition Failed", "503 Service Unavailable"])
def test_sync_command_exits_1_and_retries_after_rejected_write(radicale, run_sync_command, store, status):
    add_event(store, "Haircut")
    radicale.hooks["PUT"] = make_status_hook(status)
    result = run_sync_command()
    assert result.returncode == 1 and f"Haircut ({status})" in result.stderr
    radicale.hooks.clear()
    assert (run_sync_command().returncode, radicale.list_titles()) == (0, ["Haircut"])


def test_item_with_invalid_xml_character_is_named_and_others_sync(radicale, sync, store):
    radicale.put("odd", make_ics(make_vevent("Odd", "20270609T100000", "DESCRIPTION:a\ufffeb")))
    radicale.put("dentist", make_ics(make_vevent("Dentist")))
    assert "odd.ics" in sync().warnings[0]
    assert list_agenda(store) == ["06-08 15:00 Dentist", "06-09 10:00 Odd"]


def test_item_that_fails_its_batch_is_named_and_others_sync(radicale, sync, store):
    for title in ("Odd", "Dentist"):
        radicale.put(title, make_ics(make_vevent(title)))
    radicale.hooks["REPORT"] = make_rewrite_hook(lambda body: body[:-20] if b"VEVENT" in body else body)
    radicale.hooks["GET"] = make_status_hook("500 Error", path="Odd")
    with pytest.raises(PartialSyncError, match=r"Odd\.ics .* could not be read"):
        sync()
    assert list_agenda(store) == ["06-08 15:00 Dentist"]


def test_reminder_has_one_minute_length_on_server_only(server, sync, store):
    add_event(store, "Tyres", reminder=True)
    sync()
    sync()
    assert "DTEND;TZID=America/Chicago:20270608T150100" in server.export_text()
    entry = find_occurrence(store, "Tyres").entry
    assert entry.start == entry.end


def test_linked_reminder_follows_move_on_server(server, sync, store, dentist):
    add_event(store, "Bring the X-rays", "06-08 14:30", reminder=True, linked_uid=dentist.uid)
    sync()
    server.put("dentist", make_ics(make_vevent("Dentist", "20270611T100000")))
    sync()
    assert list_agenda(store) == ["06-11 09:30 Bring the X-rays", "06-11 10:00 Dentist"]
    assert "20270611T093000" in server.export_text()
