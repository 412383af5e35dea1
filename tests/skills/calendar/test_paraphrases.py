"""Calendar requests whose wording resembles a different request."""

import pytest

DENTIST, REVIEW = "the {what.title dentist}", "the {what.title design review}"
ADD_GYM = "calendar.add: add {what.title gym} {when.date tomorrow} at {when.time nine}"


@pytest.mark.parametrize(
    ("change", "start", "end"),
    [
        ("{=extend} give # {when.duration another half hour}", "07 16:00", "17:15"),
        ("{=shorten} make # {when.duration fifteen minutes shorter}", "07 16:00", "16:30"),
        ("{=extend} make # {when.duration ten minutes} longer", "07 16:00", "16:55"),
        ("{=shorten} take {when.duration fifteen minutes} off #", "07 16:00", "16:30"),
        ("{=extend} add {when.duration ten minutes} to #", "07 16:00", "16:55"),
        ("{=extend} extend # {when.duration by ten minutes}", "07 16:00", "16:55"),
        ("{=set_duration} extend # to {when.duration two hours}", "07 16:00", "18:00"),
        ("{=set_duration} cut # down to {when.duration ten minutes}", "07 16:00", "16:10"),
        ("{=set_duration} # will run longer than that, {when.duration two hours}", "07 16:00", "18:00"),
        ("{=shorten} shave {when.duration an hour} off #", "07 16:00", "16:45"),
        ("# finishes {when.time:end at six} now", "07 16:00", "18:00"),
        ("# ends {when.time:end at three} now", "07 16:00", "16:45"),
        ("move # to {when.time six}, I finish late", "07 18:00", "18:45"),
        ("put # off till {when.date next week}", "14 16:00", "16:45"),
        ("postpone # until {when.time five}", "07 17:00", "17:45"),
        ("push # {when.shift back twenty}", "07 16:20", "17:05"),
        ("push # {when.shift by ten}", "07 16:10", "16:55"),
        ("push # {when.shift back another fifteen}", "07 16:15", "17:00"),
    ],
)
def test_change_distinguishes_duration_end_and_start(harness, change, start, end):
    harness(f"calendar.change: {change.replace('#', DENTIST)}")
    [entry] = harness.get_events("dentist")
    assert (f"{entry.start:%d %H:%M}", f"{entry.end:%H:%M}") == (start, end)


@pytest.mark.parametrize(
    ("utterance", "reply"),
    [
        ("reminder.add: remind me {when.time in twenty} to {what.title stretch}", "today at 8:20 am: Stretch"),
        ("reminder.add: remind me at {when.time 8} to {what.title stretch}", "today at 8 pm: Stretch"),
        (
            "reminder.add: remind me when I get {where.place:destination home} to {what.title stretch}",
            "when you get home: Stretch",
        ),
        ("reminder.add: remind me when it's time for the {what.title:at dentist}", "4 pm: Dentist appointment"),
        ("calendar.add: we've got {what.title tickets for Hamilton} {when.date Saturday} at {when.time seven}", "7 pm"),
        ("calendar.add: I have {what.title train tickets to Leeds} {when.date Saturday} at {when.time seven}", "7 am"),
        (
            "calendar.add: squeeze a {what.title haircut} in after the {what.title:after dentist}",
            "Haircut today at 4:45 pm",
        ),
        ("calendar.add: add {what.title drinks after work} at {when.time six}", "Drinks after work today at 6 pm"),
        (
            "calendar.add: {=block_time} keep {when.date Friday} {when.time afternoon} free",
            "June 11 at noon until 6 pm",
        ),
        (
            "calendar.add: {=block_time} I'm on {what.title leave} {when.date next week}",
            "Monday, June 14 to Sunday, June 20",
        ),
        (f"calendar.change: have {DENTIST} wrap up {{when.time:end at five}}", "at 4 pm until 5 pm"),
        (
            "calendar.cancel: cancel {pick.all everything} {when.date today} except the {what.title:excluded dentist}",
            "Cancel Team meeting today at 9 am and Lunch with Nadia today at 12:30 pm?",
        ),
        (
            "calendar.cancel: cancel {pick.all everything} after {what.title:after lunch}",
            "Cancel Dentist appointment today",
        ),
        (
            "calendar.cancel: cancel {pick.all everything} after the {what.title:after dentist}",
            "nothing today after Dentist",
        ),
        (
            "calendar.cancel: cancel {pick.all all} {what.title swimming} except {when.date:excluded Thursday}",
            "only leave out",
        ),
        (
            "calendar.cancel: {=scope.this_and_future} I've quit {what.title swimming}",
            "Cancel every Swimming from Thursday",
        ),
        (f"calendar.cancel: {{=item.reminder}} don't remind me about {DENTIST}", "I found no reminder about dentist"),
        (
            "calendar.cancel: {=item.reminder} stop reminding me about the {what.title dry cleaning}",
            "Cancel your Pick up the dry",
        ),
    ],
)
def test_write_request_returns_expected_reply(harness, utterance, reply):
    assert reply in harness(utterance)


@pytest.mark.parametrize(
    ("question", "expected_prefix"),
    [
        (
            f"query: was {DENTIST} cancelled {{=history}} {{=assertion.absent}}",
            "No. Dentist appointment is still in your calendar",
        ),
        ("query: did I cancel {what.title yoga} {=details} {=assertion.absent}", "I found no yoga"),
        (
            f"query: did {DENTIST} get moved {{=history}}",
            "I can't tell what has been changed. Dentist appointment is today",
        ),
        (
            "query: what did I ask you to remind me about {=item.reminder}",
            "You have your Pick up the dry cleaning reminder",
        ),
        (f"query: can you remind me {{ask.time when}} {DENTIST} is", "Dentist appointment is today at 4 pm"),
        (
            "query: {ask.time when} does my day {ask.duration finish} {=day_end}",
            "Dentist appointment is today at 4 pm and ends",
        ),
        (f"query: {{ask.date how many days until}} {REVIEW} {{=time_until}}", "Design review starts in 1 day"),
        (
            "query: {=count} how many times am I playing {what.title tennis} {when.date this month}",
            "From today to Wednesday",
        ),
        ("query: {ask.time when} was I {pick.ordinal last} at the {what.title vet}", "I found no vet in the past"),
        (
            f"query: is {DENTIST} before or after {{when.time lunch}} {{=question.alternative}}",
            "Dentist appointment is today at 4 pm",
        ),
        ("query: {ask.time when} am I {pick.next next} on the {where.near tennis court}", "Tennis with Victor"),
        ("query: what's on after my {pick.next:after next} {what.title:after meeting}", "You have Lunch with Nadia"),
        ("query: am I still playing {when.date Wednesday} {=assertion.none}", "You have Dinner with Mom"),
        ("query: {ask.time when} do I {what.title fly} {pick.next next}", "I found no fly"),
        ("query: is the {what.title car service oil change} {when.date Thursday}", "Yes. Car service"),
        ("free: do I have at least {when.duration an hour} free {when.date this week}", "Yes. You're free"),
        ("free: am I still playing on {when.date Saturday} {=assertion.none}", "You have Soccer game"),
        (
            "free: am I double booked on {when.date Thursday} {=conflicts} {=assertion.exists}",
            "No. None of your events overlap on Thursday.",
        ),
        ("free: am I clear once {what.title:after lunch} is over", "Yes. After Lunch with Nadia"),
        ("free: do I get a {what.title lunch} break {when.date tomorrow}", "Yes. You're free tomorrow at lunchtime."),
        (
            "free: {ask.date which day} is busiest {=busiest_day} {when.date this week}",
            "From today to Sunday you're busiest today",
        ),
        (
            "free: {ask.date which day} is quietest {=quietest_day} {when.date this week}",
            "From today to Sunday you're least busy tomo",
        ),
    ],
)
def test_question_returns_expected_prefix(harness, question, expected_prefix):
    assert harness(f"calendar.{question}").startswith(expected_prefix)


@pytest.mark.parametrize(
    ("first", "second", "reply"),
    [
        ("reminder.add: remind me to {what.title stretch}", "reminder.add: {when.time in twenty}", "at 8:20 am"),
        (
            "reminder.add: remind me to {what.title stretch}",
            "reminder.add: when I get {where.place:destination home}",
            "when you get home: Stretch",
        ),
        (
            "calendar.cancel: cancel {what.title tennis}",
            "calendar.cancel: not {who.person:rejected Victor} the {pick.ordinal other} one",
            "Cancel Tennis with Ines",
        ),
        ("calendar.cancel: cancel {what.title tennis}", "calendar.cancel: not {when.old Sunday}", "Tennis with Ines"),
        (
            "calendar.cancel: cancel {pick.all all} my {what.title swimming}",
            "calendar.cancel: {answer.yes just this once} {=scope.occurrence}",
            "Cancel Swimming on Thursday, June 10 at 6 pm?",
        ),
        (
            ADD_GYM,
            "calendar.free: does {ref.it that} clash with anything {=conflicts} {=assertion.exists}",
            "No. Gym, tomorrow at 9 am, clashes with",
        ),
        (ADD_GYM, f"undo: uncancel {DENTIST}", "Shall I undo the booking of Gym?"),
        (
            "calendar.free: am I free {when.date Thursday} at {when.time four}",
            "calendar.free: and {when.shift an hour later}",
            "Yes. You're free on Thursday at 5 pm",
        ),
        (
            "calendar.free: am I free {when.date Thursday} at {when.time four}",
            "calendar.add: {=book_offered} great put {who.person Priya} in",
            "Meeting with Priya on Thursday, June 10 at 4 pm",
        ),
        (
            "calendar.free: am I free {when.date tomorrow} at {when.time two}",
            "calendar.query: what's in the way {=conflicts}",
            "Design review",
        ),
        (
            "calendar.add: book a {what.title haircut} {when.date tomorrow}",
            "calendar.free: {ask.time when} am I free",
            "Tomorrow you're free",
        ),
        (
            "calendar.query: {ask.time when} is the {what.title client visit}",
            "place.find: where's the {where.category client visit}",
            "Client visit, Friday at 10 am, is in Milwaukee",
        ),
    ],
)
def test_follow_up_uses_previous_turn(harness, first, second, reply):
    harness(first)
    assert reply in harness(second)


def test_overlap_query_reports_overlapping_events(harness):
    harness(ADD_GYM.replace("nine", "two"))
    harness("calendar.add: {answer.yes yes}")
    reply = harness("calendar.free: is anything clashing {when.date this week} {=conflicts} {=assertion.exists}")
    assert reply == "Yes. Design review overlaps Gym tomorrow at 2 pm."


def test_add_copies_last_booking_on_same_again(harness):
    harness(ADD_GYM)
    harness("calendar.add: {=discourse.addition} same again {when.date Thursday}")
    assert harness.get_start_times("gym") == ["06-08 09:00", "06-10 09:00"]


def test_change_replaces_pending_cancellation(harness):
    harness(f"calendar.cancel: cancel {DENTIST}")
    turn = harness.say("calendar.change: {answer.no no}, just move {ref.it it} to {when.date Friday}")
    assert (turn.awaiting, harness.get_start_times("dentist")) == (None, ["06-11 16:00"])


def test_add_corrects_last_booking_on_too_early(harness):
    harness("calendar.add: add a {what.title haircut} {when.date tomorrow} at {when.time nine}")
    harness("calendar.add: {answer.no no}, too early, {when.time eleven}")
    assert harness.get_start_times("Haircut") == ["06-08 11:00"]
