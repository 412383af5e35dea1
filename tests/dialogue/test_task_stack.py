from tests.support.dialogue_harness import open_dialogue_harness

BOOK_FRIDAY = "calendar.add: add a {what.title fitting} on {when.date Friday}"
WEATHER = "weather.query: what's the weather on {when.date Saturday}"


def test_interruption_is_answered_then_question_is_repeated(harness):
    harness(BOOK_FRIDAY)
    turn = harness.say(WEATHER)
    assert (turn.mode, turn.awaiting) == ("b", "when.time")
    assert "Saturday" in turn.reply and turn.reply.endswith("Back to Fitting: what time on Friday?")
    assert harness.say("calendar.add: {when.time four}").intent == "calendar.add"
    assert harness.get_start_times("fitting") == ["06-11 16:00"]


def test_nested_interruptions_unwind_in_order(harness):
    harness(BOOK_FRIDAY)
    assert harness.say("calendar.cancel: cancel {what.title tennis}").awaiting == "choice"
    assert harness.say(WEATHER).awaiting == "choice"
    assert harness.engine.get_overview().tasks == (("calendar.cancel", "choice"), ("calendar.add", "when.time"))
    assert harness.say("calendar.cancel: the one with {who.person Ines}").awaiting == "confirm"
    assert harness.say("social: {answer.yes yes}").awaiting == "when.time"
    harness("calendar.add: {when.time four}")
    assert harness.get_start_times("tennis") == ["06-13 09:30"]
    assert harness.get_start_times("fitting") == ["06-11 16:00"]


def test_interruption_preserves_task_referent(harness):
    harness("calendar.query: {ask.time when} is the {what.title dentist}")
    harness("calendar.cancel: cancel {ref.it it}")
    harness("calendar.query: {ask.time when} is the {what.title car service}")
    harness("calendar.cancel: {answer.yes yes}")
    assert (harness.get_start_times("dentist"), harness.get_start_times("car service")) == ([], ["06-10 08:00"])


def test_follow_up_continues_interruption(harness):
    harness(BOOK_FRIDAY)
    harness(WEATHER)
    turn = harness.say("calendar.add: what about {when.date Sunday} {=discourse.follow_up}")
    assert turn.intent == "weather.query" and turn.reply.endswith("what time on Friday?")


def test_multiple_requests_are_handled_in_order(harness):
    turn = harness.say(
        "calendar.add: add a {what.title fitting} {when.date Thursday} at {when.time 2}"
        " || reminder.add: and remind me to {what.title iron} at {when.time 6 pm}"
    )
    assert turn.reply.index("Fitting") < turn.reply.index("Iron") and turn.intent == "reminder.add"
    assert [turn.heard[span.start : span.end] for span in turn.slots] == ["iron", "6 pm"]
    assert (harness.get_start_times("fitting"), harness.get_start_times("iron")) == (["06-10 14:00"], ["06-07 18:00"])


def test_later_request_sees_pending_write(harness):
    turn = harness.say(
        "calendar.add: add a {what.title fitting} {when.date Thursday} at {when.time 2}"
        " || calendar.add: and a {what.title massage} {when.date Thursday} at {when.time 2:30}"
    )
    assert "clashes with Fitting" in turn.reply and turn.awaiting == "confirm"


def test_small_talk_does_not_confirm(harness):
    harness("calendar.cancel: cancel the {what.title dentist}")
    assert harness.say("out_of_scope: we had pizza yesterday").awaiting == "confirm"
    assert harness.say("social: {act.greet hello}").awaiting == "confirm"
    assert harness.get_start_times("dentist")


def test_ambiguous_intent_asks_confirmation_of_likeliest_parse(harness):
    turn = harness.say("calendar.add=0.5 calendar.query=0.45: {what.title yoga} {when.date Friday} at {when.time 3}")
    assert turn.awaiting == "confirm" and not harness.get_start_times("yoga")
    harness("social: {answer.yes yes}")
    assert harness.get_start_times("yoga") == ["06-11 15:00"]


def test_low_confidence_write_requires_confirmation(harness):
    assert harness.say("calendar.add=0.6 out_of_scope=0.4: {what.title pizza} at {when.time 7}").awaiting == "confirm"
    harness("social: {answer.no no}")
    assert not harness.get_start_times("pizza")


def test_plan_has_no_effect_until_committed(harness):
    plan = harness.plan("calendar.add: add a {what.title fitting} {when.date Thursday} at {when.time 2}")
    assert (
        "Thursday, June 10 at 2 pm" in plan.pre_commit_text
        and "aved" not in plan.pre_commit_text
        and plan.post_commit_text == "Saved."
    )
    assert not harness.get_start_times("fitting")
    harness.engine.commit(plan)
    assert harness.get_start_times("fitting") == ["06-10 14:00"]


def test_stale_plan_is_replanned_on_commit(harness):
    harness("calendar.cancel: cancel the {what.title dentist}")
    plan = harness.plan("social: {answer.yes yes}")
    harness("social: {answer.no no}")
    harness.engine.commit(plan)
    assert harness.get_start_times("dentist")


def test_state_expires_after_idle_timeout():
    with open_dialogue_harness(proactive=False) as harness:
        harness("weather.query: weather in {where.city Chicago} on {when.date Friday}")
        harness(BOOK_FRIDAY)
        harness.advance_time(minutes=4)
        assert harness.engine.awaiting == "when.time"
        harness.advance_time(minutes=2)
        assert harness.engine.awaiting is None
        assert "Rockford today" in harness("weather.query: what's the weather")


def test_long_reply_keeps_essential_messages_within_word_limit(harness):
    reply = harness(
        "calendar.add: add {what.title the big end of year choir concert} with {who.person Ann} and {who.person Bo}"
        " {when.date tomorrow} {when.time from 3 to 5:30} at {where.place Grand Old Union Hall} in {where.city Denver}"
    )
    assert "can't get there in time" in reply and "Tuesday, June 8 at 3 pm" in reply


def test_question_is_dropped_after_two_repetitions(harness):
    harness("calendar.cancel: cancel the {what.title dentist}")
    turns = [harness.say("clock: what {ask.time time} is it") for _ in range(3)]
    assert [turn.awaiting for turn in turns] == ["confirm", "confirm", None] and "dropped" in turns[-1].reply
    harness("social: {answer.yes yes}")
    assert harness.get_start_times("dentist")


def test_open_list_does_not_capture_new_search(harness):
    assert harness.say("place.find: find {where.category coffee}").awaiting == "choice"
    assert "Pharmacy" in harness("place.find: where's the {pick.nearest nearest} {where.category pharmacy}")


def test_choice_excludes_rejected_option(harness):
    harness("calendar.cancel: cancel {what.title tennis}")
    assert "June 13" in harness("calendar.cancel: not with {who.person:rejected Ines}, the {pick.ordinal other} one")


def test_day_is_asked_again_when_earlier_answer_was_missed(harness):
    harness("calendar.add: add a {what.title fitting}")
    harness("out_of_scope: thirsty")
    assert harness.say("calendar.add: at {when.time three}").awaiting == "when.date"
    harness("calendar.add: {when.date Thursday}")
    assert harness.get_start_times("fitting") == ["06-10 15:00"]


def test_refused_part_is_named_in_compound_request(harness):
    turn = harness.say(BOOK_FRIDAY + " || out_of_scope: and open the sunroof")
    assert "open the sunroof" in turn.reply and turn.awaiting == "when.time"


def test_choice_matches_weekday_of_later_week(harness):
    harness("calendar.cancel: cancel {what.title tennis}")
    assert "June 16" in harness("calendar.cancel: the {when.date Wednesday} one")


def test_yes_repeats_confirmation_when_reply_had_no_room_for_it(harness):
    harness("calendar.cancel: cancel {pick.all all} my {what.title tennis} {=scope.all_matches}")
    reply = harness(
        "calendar.add: add a {what.title fitting} at {where.place Grand Old Union Hall} {when.date Thursday}"
        " {when.time from 3 to 5:30}"
    )
    assert reply.endswith("Back to your earlier request?")
    assert harness.say("social: {answer.yes yes}").awaiting == "confirm" and harness.get_events("tennis")
