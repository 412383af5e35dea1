"""Changes and cancellations by role and operation: several edits, corrections, several events and notes."""

import random
from dataclasses import replace
from datetime import timedelta

import pytest

from carassist.domain.records import AddEvent, CalendarEntry, UndoableTransaction

YES = "social: {answer.yes yes}"
REVIEW = "the {what.title design review}"
CORRECT = "calendar.change: {=discourse.correction} "


def add_event(harness, title, hours_ahead, **fields):
    start = harness.engine.settings.get_current_time() + timedelta(hours=hours_ahead)
    entry = CalendarEntry(title, start, start + timedelta(hours=1), **fields)
    harness.store.apply([UndoableTransaction("the fixture", (AddEvent(title, entry),))])


def test_change_applies_several_edits_and_keeps_other_fields(harness):
    (before,) = harness.get_events("review")
    harness(
        "calendar.change: take {who.person:removed Omar} off " + REVIEW + ", add {who.person:added Raj} and end it at"
        " {when.time:end four}"
    )
    assert harness.get_events("review") == [replace(before, people=("Grace", "Raj"), end=before.end.replace(hour=16))]


def test_change_shift_and_resize_are_reversible(harness):
    generator, before = random.Random(3), harness.get_events()
    for _ in range(4):
        amount = f"{generator.randrange(5, 40)} minutes"
        pairs = (("shift_later", "shift_earlier", "shift"), ("extend", "shorten", "duration"))
        first, second, slot = generator.choice(pairs)
        for operation in (first, second):
            harness(f"calendar.change: {{={operation}}} {operation} {REVIEW} by {{when.{slot} {amount}}}")
            assert (harness.get_events() == before) == (operation == second)


@pytest.mark.parametrize(
    ("words", "interval"),
    [
        ("{=extend} stretch # to {when.time five}", "08 14:00 08 17:00"),
        ("# runs until {when.date:end Wednesday} at {when.time:end 9 am}", "08 14:00 09 09:00"),
        ("make # {when.time from 3 to 5}", "08 15:00 08 17:00"),
        ("move # to {when.time 5 pm Eastern}", "08 16:00 08 17:00"),
        ("move # to {when.date Wednesday} for {when.duration two hours}", "09 14:00 09 16:00"),
        ("move # to right after the {what.title:after doctor}", "15 15:30 15 16:30"),
        ("{=shift_earlier} bring # up {when.shift a day}", "07 14:00 07 15:00"),
        ("move # {when.old on Wednesday} to {when.time 11:30}", "09 11:30 09 12:30"),
        ("move the {what.title:value design review} to {when.time three}", "08 15:00 08 16:00"),
        ("move the {what.title packaging review} to {when.time three}", "08 15:00 08 16:00"),
        ("move the {what.title meeting} with {who.person:current Omar} to {when.time three}", "08 15:00 08 16:00"),
        ("move the {what.title meeting} with {who.person Omar} to {when.time three}", "08 15:00 08 16:00"),
    ],
)
def test_change_sets_expected_interval(harness, words, interval):
    if harness.say("calendar.change: " + words.replace("#", REVIEW)).awaiting == "confirm":
        harness(YES)
    assert [f"{entry.start:%d %H:%M} {entry.end:%d %H:%M}" for entry in harness.get_events("review")] == [interval]


def test_change_asks_for_missing_amount(harness):
    assert harness("calendar.change: {=extend} make " + REVIEW + " longer") == "By how much?"
    assert "until 3:20 pm" in harness("calendar.change: {when.duration twenty minutes}")


@pytest.mark.parametrize(
    ("booking", "correction", "fields"),
    [
        ("with {who.person Ann}", "I meant {who.person Raj}", ("Recital with Raj", ("Raj",), "")),
        ("with {who.person Ann}", "add {who.person:added Raj}", ("Recital with Ann and Raj", ("Ann", "Raj"), "")),
        (
            "with {who.person Ann} and {who.person Leo}",
            "{who.person Raj}, not {who.person:rejected Ann}",
            ("Recital with Leo and Raj", ("Leo", "Raj"), ""),
        ),
        ("for {who.person:owner Ann}", "{who.person Nina}, not {who.person:rejected Ann}", ("Nina's recital", (), "")),
        ("for {who.person:owner Ann}", "it's for {who.person:owner Nina}", ("Nina's recital", (), "")),
        ("at {where.place Casa Verde}", "it's at {where.place Room 4}", ("Recital", (), "Room 4")),
        ("", "{answer.no no}, a {what.title:value piano recital}", ("Piano recital", (), "")),
    ],
)
def test_correction_replaces_named_field(harness, booking, correction, fields):
    harness("calendar.add: add a {what.title recital} {when.date Wednesday} at {when.time ten} " + booking)
    assert harness(CORRECT + correction).endswith("Saved.")
    assert [(entry.title, entry.people, entry.location) for entry in harness.get_events("recital")] == [fields]


@pytest.mark.parametrize(
    ("day", "weekday", "start"),
    [("June 22", "Wednesday", "06-23"), ("June 22", "Monday", "06-21"), ("June 8", "Monday", "06-14")],
)
def test_correction_uses_weekday_nearest_event(harness, day, weekday, start):
    harness("calendar.add: add a {what.title fitting} on {when.date " + day + "} at {when.time 11}")
    harness(CORRECT + "make {ref.it it} {when.date " + weekday + "}")
    assert harness.get_start_times("fitting") == [f"{start} 11:00"]


def test_correction_of_event_reverts_last_change(harness):
    harness("calendar.change: move the {what.title dentist} to {when.time five}")
    assert harness.say(CORRECT + "{answer.no no}, I meant the {what.title doctor}").awaiting == "confirm"
    harness(YES)
    assert harness.get_start_times("dentist") + harness.get_start_times("doctor") == ["06-07 16:00", "06-15 17:00"]


@pytest.mark.parametrize(
    ("words", "question"),
    [
        ("move the {what.title gig} to {when.time 8 pm}", "Move Concert to today at 8 pm?"),
        ("add {who.person:added Sylvia} to the {what.title gig}", "Add Sylvia to Concert today at 6 pm?"),
        ("rename the {what.title gig} {what.name opera}", "Rename Concert today at 6 pm to Opera?"),
    ],
)
def test_change_confirms_match_by_meaning(harness, words, question):
    add_event(harness, "Concert", 10)
    assert harness("calendar.change: " + words) == question


@pytest.mark.parametrize(
    ("titles", "query"),
    [
        (("Nina hockey match", "Leo's party (Nina)"), "ninas match"),
        (("1:1 Priya", "Priya lunch"), "one on one"),
        (("Dr. Shah", "Mrs. Shah"), "doctor shah"),
        (("Annual HOA vote", "Annual review"), "h o a vote"),
    ],
)
def test_lookup_selects_first_title(harness, titles, query):
    for hours_ahead, title in enumerate(titles, 49):
        add_event(harness, title, hours_ahead)
    assert harness("calendar.cancel: cancel {what.title " + query + "}").startswith(f"Cancel {titles[0]} on")


@pytest.mark.parametrize(
    ("words", "question", "starts"),
    [
        (
            "{=shift_later} push {pick.all everything} {when.old this afternoon} {when.shift back ten}",
            "Move Lunch with Nadia to today at 12:40 pm and Dentist appointment to 4:10 pm?",
            ["06-07 12:40", "06-07 16:10"],
        ),
        (
            "{=shift_later} delay {pick.all everything} after {what.title:after lunch} by {when.shift an hour}",
            "",
            ["06-07 12:30", "06-07 17:00"],
        ),
        (
            "{=swap} switch {what.title lunch} and the {what.title dentist}",
            "Move Lunch with Nadia to today at 4 pm and Dentist appointment to 12:30 pm?",
            ["06-07 16:00", "06-07 12:30"],
        ),
        (
            "move {what.title lunch} and the {what.title dentist} to {when.date the 22nd}",
            "?",
            ["06-22 12:30", "06-22 16:00"],
        ),
    ],
)
def test_change_of_several_events_asks_once_and_undoes_once(harness, words, question, starts):
    before = harness.get_events()
    reply = harness("calendar.change: " + words)
    if question:
        assert reply.endswith(question) and harness.get_events() == before
        assert harness(YES).endswith("Saved.")
    assert harness.get_start_times("lunch") + harness.get_start_times("dentist") == starts
    harness("undo: undo")
    assert harness.get_events() == before


@pytest.mark.parametrize(
    ("words", "titles"),
    [
        ("{what.title lunch} and " + REVIEW, {"Lunch with Nadia", "Design review"}),
        ("{pick.all all} my reminders {=scope.all_matches} {=item.reminder}", {"Pick up the dry cleaning"}),
        (
            "{when.date today} except {what.title:excluded lunch} and the {what.title:excluded dentist}",
            {"Team meeting"},
        ),
        (
            "{pick.all everything} {when.date today} after {when.time:after noon}",
            {"Lunch with Nadia", "Dentist appointment"},
        ),
        ("the {what.title meeting} after {what.title:after lunch}", {"Dentist appointment"}),
        ("{what.title tennis}, not the one with {who.person:rejected Victor}", {"Tennis"}),
    ],
)
def test_cancel_removes_selected_events_in_one_undo_step(harness, words, titles):
    before = harness.get_events()
    assert harness.say("calendar.cancel: cancel " + words).awaiting == "confirm"
    harness(YES)
    after = harness.get_events()
    assert sorted(entry.title for entry in before if entry not in after) == sorted(titles)
    harness("undo: undo")
    assert harness.get_events() == before


def test_cancel_all_reminders_ignores_focus(harness):
    harness("reminder.add: remind me to {what.title floss} at {when.time nine}")
    harness("calendar.cancel: {=item.reminder} {=scope.all_matches} delete {pick.all all} my reminders")
    harness(YES)
    assert not any(entry.reminder for entry in harness.get_events())


def test_cancel_with_removed_person_keeps_event(harness):
    assert harness("calendar.cancel: {who.person:removed Omar} can't do " + REVIEW).startswith("Take Omar off Design")
    harness(YES)
    assert [entry.people for entry in harness.get_events("review")] == [("Grace",)]


def test_change_reports_unknown_title_among_new_values(harness):
    harness("calendar.query: when is the {what.title dentist}")
    assert harness("calendar.change: {what.title:value choir} is at {when.time six}") == "I found no choir coming up."


@pytest.mark.parametrize("intents", ["calendar.add=0.6 calendar.change=0.4", "calendar.change"])
def test_invitation_changes_existing_event_whichever_intent_leads(harness, intents):
    if harness.say(intents + ": add {who.person:added Raj} to the {what.title:current design review}").awaiting:
        harness(YES)
    assert [entry.people for entry in harness.get_events("review")] == [("Omar", "Grace", "Raj")]


def test_cancel_refuses_when_exclusion_names_no_event(harness):
    turn = harness.say("calendar.cancel: cancel {pick.all everything} {when.date today} but {what.title:excluded yoga}")
    assert (turn.awaiting, turn.reply) == (None, "I found no yoga today.")


@pytest.mark.parametrize("description", ["", "Agenda\n" + "item " * 100 + "end"])
def test_note_is_appended_to_whole_description(harness, description):
    add_event(harness, "Audit", 49, topic=description)
    reply = harness("calendar.change: {=add_note} note for the {what.title audit}: {what.note cancel Friday at 3}")
    assert reply == "Your note for Audit on Wednesday at 9 am: Cancel Friday at 3. Saved."
    stored_text = harness.store.events.get("Audit").ics.replace("\r\n ", "").replace("\\n", "\n")
    assert "DESCRIPTION:" + f"{description}\nCancel Friday at 3".lstrip() in stored_text
    assert harness.get_start_times("audit") == ["06-09 09:00"]


def test_change_sets_end_of_series(harness):
    harness("calendar.change: keep {what.title swimming} {when.repeat until June 24}")
    assert harness.get_start_times("swimming") == ["06-10 18:00", "06-17 18:00", "06-24 18:00"]
