import pytest

from tests.support.dialogue_harness import open_dialogue_harness


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("{ask.party who} is at the {what.title design review}", "is with Omar and Grace"),
        ("{ask.place where} is the {what.title dentist}", "at Willow Dental, 48 Willow Avenue"),
        ("what's the {what.title design review} {ask.topic about}", "The new packaging"),
        ("{ask.duration how long} is the {what.title client visit}", "lasts 2 hours"),
        ("{ask.time when} does the {what.title dentist} end {=end_time}", "ends at 4:45 pm"),
        ("what's my {pick.next next} appointment", "Team meeting is today at 9 am"),
        ("what's my {pick.ordinal last} appointment {when.date today}", "Dentist appointment is today at 4 pm"),
        ("what do I have at {when.time four}", "Dentist appointment today at 4 pm"),
        ("{ask.time when} am I seeing {who.person Hannah}", "Client visit with Hannah is Friday"),
        ("what's after the {what.title:after dentist}", "Design review with Omar and Grace tomorrow"),
        ("what's before the {what.title:before dentist}", "Lunch with Nadia today"),
        ("{ask.time how long} until the {what.title dentist} {=time_until}", "starts in 8 hours"),
        (
            "{=count} how many things do I have {when.date Tuesday and Thursday}",
            "Tomorrow and Thursday you have 4: Design",
        ),
        ("what reminders do I have {=item.reminder}", "Pick up the dry cleaning"),
        ("{ask.time when} is the {what.title dentists apointment}", "today at 4 pm"),
        ("{ask.time when} is my {what.title swimming lesson}", "Thursday at 6 pm"),
        ("{ask.time when} is my {what.title eye appointment}", "I found no eye appointment"),
        (
            "is the {what.title dentist} on {when.date Friday} or is it not {=question.yes_no}",
            "No. I found no dentist on Friday.",
        ),
        ("do I have anything on {when.date June 22nd}", "No. You have nothing on Tuesday, June 22."),
    ],
)
def test_query_returns_requested_detail(harness, question, expected):
    assert expected in harness("calendar.query: " + question)


def test_query_lists_choices_in_time_order_for_equal_matches(harness):
    turn = harness.say("calendar.query: {ask.time when} is {what.title tennis}")
    assert (turn.pattern, turn.awaiting) == (2, "choice") and turn.reply.index("Victor") < turn.reply.index("Ines")
    assert "June 16 at 5 pm" in harness("calendar.query: the {pick.ordinal second} one")


def test_query_resolves_pronoun_to_focused_event(harness):
    harness("calendar.query: {ask.time when} does the {what.title dentist} end {=end_time}")
    assert harness("calendar.query: is {ref.it it} on {when.date Friday}").startswith(
        "No. Dentist appointment is today"
    )
    assert "Design review" in harness("calendar.query: what's after {ref.it:after that}")


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        (
            "am I free {when.date tomorrow} at {when.time 2:30}",
            "No. You have Design review tomorrow from 2 pm to 3 pm.",
        ),
        ("{=assertion.exists} am I busy {when.date tomorrow} at {when.time 2:30}", "Yes. You have Design review"),
        ("am I free {when.time now}", "Yes. You're free now, until 9 am."),
        ("am I free {when.date Wednesday} {when.time morning}", "Yes. You're free on Wednesday morning."),
        ("when am I free {when.date tomorrow}", "from 8 am to 2 pm and from 3 pm to 6 pm"),
        ("do I have {when.duration three hours} {when.date Friday} {when.time morning}", "No. You have no free time"),
    ],
)
def test_availability_reports_free_and_busy_intervals(harness, question, expected):
    assert expected in harness("calendar.free: " + question)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        (
            "am I free after the {what.title:after dentist}",
            "Yes. After Dentist appointment today, you're free from 4:45 pm on.",
        ),
        (
            "{=assertion.exists} am I busy before the {what.title:before dentist}",
            "No. Before Dentist appointment today, you're free from 1:30 pm to",
        ),
        (
            "am I free between {what.title:after lunch} and the {what.title:before dentist}",
            "free from 1:30 pm to 4 pm.",
        ),
        (
            "am I free after my {when.time:after 2 o'clock} {when.date:after tomorrow}",
            "Design review tomorrow, you're free from 3 pm",
        ),
        ("time for a {what.title haircut} before the {what.title:before design review}", "you're free until 2 pm"),
        (
            "do I have {when.duration two hours} before the {what.title:before team meeting}",
            "No. You have no free time for 2 hours before",
        ),
        ("am I free after the {what.title:after opera}", "I found no opera"),
        ("am I free {when.time after work} {when.date tomorrow}", "Yes. You're free tomorrow evening."),
        ("am I free {when.time before lunch} {when.date tomorrow}", "Yes. You're free tomorrow morning."),
    ],
)
def test_availability_reports_gap_adjacent_to_event(harness, question, expected):
    assert expected in harness("calendar.free: " + question)


def test_availability_stores_bookable_gap_after_focused_event(harness):
    harness("calendar.query: when is the {what.title client visit}")
    utterance = "calendar.free: am I free after {ref.it:after that}"
    assert harness(utterance) == "Yes. After Client visit on Friday, you're free from noon on."
    harness("calendar.add: add a {what.title call} {ref.time then}")
    assert harness.get_start_times("Call") == ["06-11 12:00"]
    assert harness("calendar.free: am I free after the {what.title:after client visit}") == (
        "No. You have Call at noon. After Client visit on Friday, you're free from 1 pm on."
    )


def test_query_carries_over_date_for_bare_day_period(harness):
    harness("calendar.query: what's on {when.date Wednesday}")
    assert "Dinner with Mom" in harness("calendar.query: anything in {when.time the evening}")
    assert "nothing this evening" in harness("calendar.query: anything {when.time this evening}")


def test_calendar_skills_suggest_import_when_calendar_is_empty(tmp_path):
    with open_dialogue_harness(demo=False, home=tmp_path) as harness:
        for question in (
            "calendar.query: what's on",
            "calendar.free: am I free",
            "calendar.cancel: cancel {what.title tennis}",
        ):
            assert "carassist import" in harness(question)


@pytest.mark.parametrize(
    "question", ["calendar.free: am I free", "calendar.query: what's on", "weather.query: weather"]
)
def test_query_resolves_to_pm_when_am_time_has_passed(harness, question):
    assert "today at 7 pm" in harness(question + " at {when.time 7}")


def test_availability_checks_time_on_each_requested_date(harness):
    utterance = "calendar.free: am I free at {when.time %s} on {when.date Wednesday and Friday}"
    assert harness(utterance % 10) == "No. You have Client visit Friday from 10 am to noon."
    assert harness(utterance % 3) == "Yes. You're free at 3 pm Wednesday and Friday."


def test_availability_names_only_checked_dates_for_long_range(harness):
    assert "to Wednesday, July 7" in harness(
        "calendar.free: am I free {when.time after 10 pm} {when.date for 3 months}"
    )


def test_query_omits_duration_for_reminder(harness):
    reply = harness("calendar.query: {ask.duration how long} is the {what.title dry cleaning}")
    assert reply == "Pick up the dry cleaning is tomorrow at 5:30 pm."


def test_availability_names_all_day_event_and_overnight_start_date(harness):
    assert "Grace's birthday is marked all day" in harness("calendar.free: am I free {when.date Saturday}")
    harness("calendar.add: add a {what.title flight} {when.date Friday} {when.time from 11 pm to 2 am}")
    assert "Flight Friday from 11 pm" in harness("calendar.free: am I free {when.date Saturday} at {when.time 1 am}")


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("calendar.query: what's on {when.date the day after} {what.title:after Grace's birthday}", "Tennis"),
        ("calendar.query: what's on {when.date the day before} the {what.title:before car service}", "Dinner with Mom"),
        ("calendar.free: am I free {when.date the day after} the {what.title car service}", "No. You have Client"),
    ],
)
def test_query_resolves_day_offset_from_named_event(harness, question, expected):
    harness("weather.query: weather {when.date tomorrow}")
    assert expected in harness(question)
