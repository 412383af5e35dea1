"""Two-way CalDAV sync against Radicale and sabre/dav on loopback."""

import logging

import pytest

from carassist.core.errors import CarAssistError
from carassist.domain.records import Undo
from carassist.integrations.caldav.client import can_send_password
from carassist.integrations.files import PartialSyncError
from carassist.storage.factory import open_store
from tests.integrations.caldav.hooks import make_status_hook, run_before_next_request
from tests.support.servers import PASSWORD
from tests.support.store import (
    add_event,
    cancel_event,
    change_event,
    find_occurrence,
    import_events,
    list_agenda,
    make_ics,
    make_settings,
    make_vevent,
)


@pytest.mark.parametrize("path", ["", "/", "/{user}", "/{user}/personal", "/{user}/personal/", "/.well-known/caldav"])
def test_discovery_accepts_server_account_or_calendar_url(radicale, sync, store, path):
    radicale.put("a", make_ics(make_vevent("Dentist")))
    sync(caldav_url=radicale.url + path.format(user=radicale.user))
    assert list_agenda(store) == ["06-08 15:00 Dentist"]


def test_sync_pulls_remote_changes(server, sync, store, dentist):
    server.put("dentist", make_ics(make_vevent("Dentist", "20270609T100000")))
    server.put("a b@c", make_ics(make_vevent("Café ☕")))
    assert sync().summary == "1 added, 1 updated"
    assert list_agenda(store) == ["06-08 15:00 Café ☕", "06-09 10:00 Dentist"]
    assert sync().summary == "up to date"
    server.delete("a b@c")
    assert sync().summary == "1 removed"
    assert (list_agenda(store), store.pop_notices()) == (["06-09 10:00 Dentist"], [])


def test_sync_pushes_local_changes_with_unknown_properties(server, sync, store, dentist):
    add_event(store, "Tea, cake; <more>", rule="FREQ=WEEKLY;COUNT=2")
    change_event(store, dentist, "06-08 16:00")
    assert sync().summary == "2 sent"
    assert server.list_titles() == ["Dentist", r"Tea\, cake\; <more>"]
    assert "20270608T160000" in server.export_text()
    assert "X-PHONE-COLOUR:teal" in server.export_text()
    assert sync().summary == "up to date"
    cancel_event(store, find_occurrence(store, "Dentist"))
    assert sync().summary == "1 sent"
    assert len(server.list_titles()) == 1


def test_second_store_receives_same_events(server, sync, store, tmp_path):
    add_event(store, "Swim", rule="FREQ=WEEKLY;COUNT=3", people=("Ana",))
    add_event(store, "Call the garage", "06-09 09:00", reminder=True)
    change_event(store, find_occurrence(store, "Swim", "06-14"), "06-16 07:00")
    cancel_event(store, find_occurrence(store, "Swim", "06-21"))
    sync()
    with open_store(make_settings(tmp_path / "other")) as other:
        sync(other)
        assert list_agenda(other) == ["06-08 15:00 Swim", "06-09 09:00 Call the garage", "06-16 07:00 Swim"]
        assert find_occurrence(other, "Swim").entry.people == ("Ana",)
        assert find_occurrence(other, "Call the garage").entry.reminder


def test_local_changes_stay_pending_while_server_is_unavailable(radicale, sync, store, dentist):
    add_event(store, "Haircut")
    cancel_event(store, dentist)
    radicale.hooks["PROPFIND"] = make_status_hook("503 Busy")
    with pytest.raises(CarAssistError, match=r"503 Service Unavailable\. 2 changes wait for the next sync"):
        sync()
    radicale.hooks.clear()
    sync()
    assert radicale.list_titles() == ["Haircut"]


def test_sync_merges_changes_to_different_properties(server, sync, store, dentist):
    change_event(store, dentist, "06-08 16:00")
    server.put(
        "dentist", make_ics(make_vevent("Dentist", "20270608T150000", "X-PHONE-COLOUR:teal", "LOCATION:Elm Street"))
    )
    sync()
    assert list_agenda(store) == ["06-08 16:00 Dentist"]
    assert find_occurrence(store, "Dentist").entry.location == "Elm Street"
    assert all(text in server.export_text() for text in ("Elm Street", "20270608T160000"))
    assert store.pop_notices() == ["You changed Dentist, and it was also changed elsewhere. It has both changes."]
    assert store.pop_notices() == []


@pytest.mark.parametrize("during_sync", [False, True])
def test_sync_keeps_both_versions_on_conflict(radicale, sync, store, dentist, during_sync):
    def change_on_server():
        radicale.put("dentist", make_ics(make_vevent("Dentist", "20270610T090000")))

    change_event(store, dentist, "06-08 16:00")
    run_before_next_request(radicale, "PUT", change_on_server) if during_sync else change_on_server()
    report = sync()
    assert list_agenda(store) == ["06-08 16:00 Dentist (my version)", "06-10 09:00 Dentist"]
    assert radicale.list_titles() == ["Dentist", "Dentist (my version)"]
    assert "both versions" in report.warnings[0]
    assert store.pop_notices() == list(report.warnings)


@pytest.mark.parametrize("during_sync", [False, True])
def test_delete_is_rejected_with_stale_etag(radicale, sync, store, dentist, during_sync):
    def change_on_server():
        radicale.put("dentist", make_ics(make_vevent("Dentist", "20270610T090000")))

    cancel_event(store, dentist)
    run_before_next_request(radicale, "DELETE", change_on_server) if during_sync else change_on_server()
    sync()
    assert (radicale.list_titles(), list_agenda(store)) == (["Dentist"], ["06-10 09:00 Dentist"])
    assert store.pop_notices() == ["You cancelled Dentist, but it was changed elsewhere, so I kept it."]


def test_sync_recreates_locally_changed_event_deleted_on_server(server, sync, store, dentist):
    change_event(store, dentist, "06-08 16:00")
    server.delete("dentist")
    sync()
    assert (server.list_titles(), list_agenda(store)) == (["Dentist"], ["06-08 16:00 Dentist"])
    assert "deleted elsewhere" in store.pop_notices()[0]


def test_retry_after_lost_response_creates_no_duplicate(radicale, sync, store):
    add_event(store, "Haircut", location="Elm Street, 4", reminder=True)
    radicale.hooks["PUT"] = make_status_hook("502 Bad Gateway", process_request=True)
    with pytest.raises(PartialSyncError, match="502 Bad Gateway"):
        sync()
    radicale.hooks.clear()
    assert sync().summary == "up to date"
    assert (radicale.list_titles(), list_agenda(store), store.pop_notices()) == (
        ["Haircut"],
        ["06-08 15:00 Haircut"],
        [],
    )


def test_sync_fetches_etag_when_put_response_omits_it(radicale, sync, store):
    add_event(store, "Haircut")
    radicale.hooks["PUT"] = make_status_hook("201 Created", process_request=True)
    sync()
    change_event(store, find_occurrence(store, "Haircut"), "06-08 17:00")
    assert sync().summary == "1 sent"
    assert "20270608T170000" in radicale.export_text()


def test_change_during_upload_stays_pending(radicale, sync, store, dentist):
    def change_locally():
        assistant = store.clone()
        change_event(assistant, find_occurrence(assistant, "Dentist"), "06-08 17:00")
        assistant.close()

    change_event(store, dentist, "06-08 16:00")
    run_before_next_request(radicale, "PUT", change_locally)
    assert sync().summary == "1 sent, 1 waiting"
    sync()
    assert "20270608T170000" in radicale.export_text()
    assert (list_agenda(store), store.pop_notices()) == (["06-08 17:00 Dentist"], [])


def test_rejected_write_stays_pending_and_does_not_block_others(radicale, sync, store, dentist):
    cancel_event(store, dentist)
    add_event(store, "Haircut")
    radicale.hooks["DELETE"] = make_status_hook("403 Forbidden")
    with pytest.raises(PartialSyncError, match=r"did not take the change to Dentist \(403 Forbidden\)") as error:
        sync()
    assert error.value.report.summary.startswith("1 sent, 1 waiting")
    assert list_agenda(store) == ["06-08 15:00 Haircut"]


def test_undo_is_uploaded_with_higher_sequence(server, sync, store, dentist):
    change_event(store, dentist, "06-08 16:00")
    add_event(store, "Haircut")
    sync()
    store.apply([Undo(), Undo()])
    sync()
    assert server.list_titles() == ["Dentist"]
    assert all(text in server.export_text() for text in ("20270608T150000", "SEQUENCE:2"))


def test_sync_uploads_nothing_after_undo(sync, store, dentist):
    cancel_event(store, dentist)
    store.apply([Undo()])
    assert sync().summary == "up to date"


def test_imported_events_are_neither_uploaded_nor_duplicated(server, sync, store):
    import_events(store, make_vevent("Dentist"), make_vevent("Private", "20270609T100000"))
    server.put("dentist", make_ics(make_vevent("Dentist")))
    sync()
    assert server.list_titles() == ["Dentist"]
    assert list_agenda(store) == ["06-08 15:00 Dentist", "06-09 10:00 Private"]


def test_only_server_events_with_attendees_notify(server, sync, store):
    attendee = "ATTENDEE;CN=Ana:mailto:ana@example.org"
    import_events(store, make_vevent("Imported", "20270608T150000", attendee))
    server.put("a", make_ics(make_vevent("Review", "20270608T150000", attendee)))
    add_event(store, "Spoken", people=("Ana",))
    sync()
    assert [find_occurrence(store, title).notifies_attendees for title in ("Imported", "Review", "Spoken")] == [
        False,
        True,
        False,
    ]


def test_sync_reads_all_calendars_and_creates_in_configured_one(radicale, sync, store):
    radicale.create_calendar("club")
    for calendar in ("club", "personal"):
        radicale.put("both", make_ics(make_vevent("Match")), calendar)
    add_event(store, "Haircut", "06-09 10:00")
    sync(caldav_calendar="personal")
    add_event(store, "Training", "06-10 10:00")
    assert sync(caldav_calendar=f"{radicale.user}/Club").summary == "1 sent"
    assert (radicale.list_titles(), radicale.list_titles("club")) == (["Haircut", "Match"], ["Match", "Training"])
    radicale.delete("both", "club")
    sync()
    assert len(list_agenda(store)) == 3
    with pytest.raises(CarAssistError, match=r"no calendar called Work\. It has: .*club"):
        sync(caldav_calendar="Work")


def test_events_are_kept_after_caldav_url_changes(radicale, sync, store, dentist):
    radicale.create_calendar("club")
    sync(caldav_url=f"{radicale.url}/{radicale.user}/club/")
    assert (list_agenda(store), radicale.list_titles("club")) == (["06-08 15:00 Dentist"], [])


def test_invalid_event_does_not_block_others(server, sync, store):
    server.put("a", make_ics(make_vevent("Tick", "20270608T150000", "RRULE:FREQ=MINUTELY")))
    server.put("b", make_ics(make_vevent("Dentist")))
    assert "'Tick'" in sync().warnings[0]
    assert list_agenda(store) == ["06-08 15:00 Dentist"]


@pytest.mark.parametrize("body", [b"<html>Sign in to the Wi-Fi</html>", b'<multistatus xmlns="DAV:"><response>'])
def test_malformed_listing_deletes_nothing(radicale, sync, store, dentist, body):
    radicale.hooks["REPORT"] = lambda application, request, start_response: (
        start_response("207 Multi-Status", []),
        [body],
    )[1]
    with pytest.raises(CarAssistError, match="malformed or truncated"):
        sync()
    assert list_agenda(store) == ["06-08 15:00 Dentist"]


def test_password_is_read_from_environment_and_never_logged_or_stored(radicale, command, store, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    flags = ["sync", "--no-weather", "--caldav-url", radicale.url, "--caldav-user", radicale.user]
    assert "set CARASSIST_CALDAV_PASSWORD" in command(*flags).stderr
    monkeypatch.setenv("CARASSIST_CALDAV_PASSWORD", "wrong-s3cret")
    refused = command(*flags)
    assert refused.stderr == "carassist: Calendar server: The calendar server refused the user name or password.\n"
    monkeypatch.setenv("CARASSIST_CALDAV_PASSWORD", PASSWORD)
    assert command(*flags).stdout == f"Calendar server: up to date. New events go to {radicale.user}/personal\n"
    assert "s3cret" not in caplog.text
    assert not any(b"s3cret" in path.read_bytes() for path in store.home.iterdir())


def test_client_uses_digest_auth_when_challenged(http_server, sync):
    http_server.response = 401, b"", {"WWW-Authenticate": 'Digest realm="r", nonce="n", qop="auth"'}
    with pytest.raises(CarAssistError, match="refused the user name"):
        sync(caldav_url=http_server.url)
    assert http_server.requests[-1].headers["Authorization"].startswith("Digest ")


def test_client_withholds_password_after_redirect_to_other_http_origin(http_server, radicale, sync):
    http_server.response = 302, b"", {"Location": radicale.url}
    with pytest.raises(CarAssistError, match="unencrypted"):
        sync(caldav_url=http_server.url)


def test_discovery_fails_on_non_caldav_server(http_server, sync):
    http_server.response = b"<html></html>"
    with pytest.raises(CarAssistError, match="No CalDAV calendar was found"):
        sync(caldav_url=http_server.url)


@pytest.mark.parametrize(
    ("url", "configured_url", "expected"),
    [
        ("https://p1.example.org/a", "https://example.org", True),
        ("http://example.org/a", "http://example.org", False),
        ("http://nas.local/a", "http://nas.local", True),
        ("http://nas.local/a", "https://nas.local", False),
    ],
)
def test_can_send_password_requires_https_or_configured_local_host(url, configured_url, expected):
    assert can_send_password(url, configured_url) == expected
