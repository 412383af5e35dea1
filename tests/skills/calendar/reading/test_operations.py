"""Calendar questions with anchors, filters and offers, on the demo calendar on Monday, June 7 at 8 am."""

import pytest

from carassist.integrations.importer import import_source
from tests.support.dialogue_harness import open_dialogue_harness

REVIEW = "the {what.title design review}"
CALENDAR = """BEGIN:VCALENDAR
VERSION:2.0
BEGIN:VEVENT
UID:first
DTSTART:20270607T090000
DTEND:20270607T100000
SUMMARY:Fit boiler
END:VEVENT
BEGIN:VEVENT
UID:second
DTSTART:20270607T110000
DTEND:20270607T120000
SUMMARY:Mrs Okafor
DESCRIPTION:Ask for Dr. Lund\\nPark behind the shop. No dog\\n%s\\nAlarm code 7731
END:VEVENT
BEGIN:VEVENT
UID:third
DTSTART;VALUE=DATE:20270612
SUMMARY:On call
END:VEVENT
END:VCALENDAR
""" % ("Check each valve and pipe twice. " * 12)


@pytest.fixture
def workday(tmp_path):
    (tmp_path / "day.ics").write_text(CALENDAR)
    with open_dialogue_harness(demo=False, home=tmp_path / "home") as harness:
        import_source(str(tmp_path / "day.ics"), harness.store)
        yield harness


@pytest.mark.parametrize(
    ("question", "expected_prefix"),
    [
        ("is {who.person Omar} coming to # {=details}", "Yes. Design review"),
        (
            "is {who.person Victor} coming to # {=details}",
            "No. Design review, tomorrow at 2 pm, is with Omar and Grace",
        ),
        ("is # before the {what.title:before dentist} {=details}", "No. Design review"),
        ("is # after the {what.title:after dentist} {=details}", "Yes. Design review"),
        ("is # at {when.time two} or {when.time four} {=details} {=question.alternative}", "Design review"),
        ("does # clash with the {what.title:at dentist} {=conflicts}", "No. Design review"),
        ("does # repeat {=recurrence}", "No. Design review"),
        ("does # finish at {when.time three} {=end_time}", "Yes. Design review"),
        ("is the {what.title client visit} in {where.city Chicago} {=details}", "No. Client visit"),
        ("do I have anything in {where.city Milwaukee} {when.date this week}", "Yes. You have Client visit"),
        ("do I have anything in {where.city Denver} {when.date this week}", "No. You have nothing in Denver"),
        ("do I have {what.title tennis}", "Yes. Coming up you have Tennis with Victor"),
        ("do I have anything after the {what.title:after dentist}", "No. You have nothing else today. Next is Design"),
        ("do I have anything after {when.time:after three}", "Yes. You have Dentist"),
        (
            "what's on {when.date today} apart from {what.title:excluded lunch}",
            "Today you have Team meeting at 9 am and D",
        ),
        ("what's between the {what.title:after team meeting} and the {what.title:before dentist}", "You have Lunch"),
        ("how many after the {what.title:after team meeting} {=count}", "Today after Team meeting you have 2"),
        (
            "{ask.party who} is after the {what.title:after dentist} {=details}",
            "Design review, tomorrow at 2 pm, is with",
        ),
        ("is anything on during the {what.title:at dentist}", "No. You have nothing else today from 4 pm to 4:45 pm"),
        ("what's after the {what.title:after dentist} {when.date this week}", "After Dentist appointment you have Des"),
        ("how long until {when.date Friday} {=time_until}", "Friday, June 11 is in 4 days."),
        ("how long until {when.time noon} {=time_until}", "Today at noon is in 4 hours."),
        (
            "am I free {when.date tomorrow} but for the {what.title:excluded review} {=availability} "
            "{=assertion.absent}",
            "Yes.",
        ),
        ("am I free {when.date this week} {=availability} {=assertion.absent}", "No. You have Team meeting today"),
    ],
)
def test_question_returns_expected_prefix(harness, question, expected_prefix):
    assert harness(f"calendar.query: {question.replace('#', REVIEW)}").startswith(expected_prefix)


def test_agenda_uses_past_tense_for_ended_events(harness):
    harness.advance_time(hours=7)
    assert harness("calendar.query: what did I have {when.time this morning} {=tense.past}").startswith("You had Team")


@pytest.mark.parametrize(("ordinal", "start"), [("first", "06-08 08:00"), ("second", "06-08 15:00")])
def test_gap_offer_is_booked_by_ordinal(harness, ordinal, start):
    harness("calendar.free: {=gaps} find {when.duration 45 minutes} for {what.title Initech} {when.date Friday}")
    assert harness("calendar.query: {=discourse.follow_up} and {when.date tomorrow}").startswith("Tomorrow you're free")
    harness(f"calendar.add: {{=book_offered}} book the {{pick.ordinal {ordinal}}} one")
    [entry] = harness.get_events("Initech")
    assert (f"{entry.start:%m-%d %H:%M}", (entry.end - entry.start).seconds) == (start, 45 * 60)


@pytest.mark.parametrize(("day", "expected_prefix"), [("Saturday", "Yes. On call"), ("today", "No. I found no")])
def test_availability_answers_for_named_event(workday, day, expected_prefix):
    reply = workday(f"calendar.free: am I {{what.title on call}} {{when.date {day}}} {{=assertion.exists}}")
    assert reply.startswith(expected_prefix)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("what's the {what.topic alarm code}", "For Mrs Okafor: Alarm code 7731."),
        ("is there a {what.topic dog} at {who.person Okafor}", "For Mrs Okafor: No dog."),
        ("where's the {what.topic key} for {who.person Okafor}", "The notes for Mrs Okafor don't mention key."),
        ("are there notes", "No. Fit boiler, today at 9 am, has no notes."),
        ("read the notes for {who.person Okafor}", "Notes for Mrs Okafor: Ask for Dr. Lund. Park behind the shop."),
    ],
)
def test_notes_return_answering_line(workday, question, expected):
    assert workday(f"calendar.query: {{=notes}} {question}").startswith(expected)


def test_notes_never_answer_from_another_event_when_one_is_focused(workday):
    workday("calendar.query: {ask.time when} is the {what.title boiler}")
    assert "7731" not in workday("calendar.query: {=notes} what's the {what.topic alarm code}")
