"""Handlers for the clock, small talk, help, repeat, undo and out-of-scope intents."""

from datetime import UTC

from carassist.core.names import matches_any_name
from carassist.domain.ontology import Intent, Slot, SlotGroup
from carassist.domain.records import Undo, UndoableTransaction
from carassist.domain.request import Request
from carassist.domain.semantics import Operation
from carassist.domain.time_spec import DAY, TimeOfDay, TimeSpec
from carassist.nlg.formatting import (
    format_count,
    format_datetime,
    format_day,
    format_duration,
    format_full_date,
    format_proper_name,
    format_time,
    truncate_words,
)
from carassist.nlg.message import create_message
from carassist.skills.api.context import SkillContext
from carassist.skills.api.guards import require_valid_time_spec
from carassist.skills.api.result import MemoryUpdates, SkillResult, create_result, exit_with_message
from carassist.skills.api.skill import Skill, SkillKind
from carassist.skills.resolution.geocoding import convert_city_to_place

_SPEECH_ACT_TEMPLATES = {Slot.ACT_BYE: "social.bye", Slot.ACT_THANKS: "social.thanks", Slot.ACT_GREET: "social.greet"}


def handle_clock(request: Request, context: SkillContext) -> SkillResult:
    """Answer a question about the time or date, optionally in another city, or about the time remaining until one."""
    now, location_text, time_spec = context.now, "", request.time_spec
    if name := request[Slot.CITY]:
        if not (cities := context.store.cities.find(name, context.position)):
            raise exit_with_message(
                create_message("weather.unknown_city", name=truncate_words(format_proper_name(name)))
            )
        now, location_text = now.astimezone(cities[0].zone), f" in {convert_city_to_place(cities[0]).name}"
    require_valid_time_spec(time_spec)
    if request.operation == Operation.TIME_UNTIL:
        time_spec = _get_countdown_target(time_spec)
        if (moment := time_spec.resolve_start(now)) and moment > now:
            remaining_time = moment.astimezone(UTC) - now  # UTC, to be correct across a DST transition
            target_text = format_time(moment) if remaining_time < DAY else format_datetime(moment, now.date())
            return create_result(
                create_message(
                    "clock.wait", length=format_duration(remaining_time), moment=target_text, where=location_text
                )
            )
    if time_spec.instant and time_spec.instant != context.now:
        return create_result(
            create_message(
                "clock.later", clock=format_time(time_spec.instant.astimezone(now.tzinfo)), where=location_text
            )
        )
    if time_spec.first_date and time_spec.first_date != context.today:
        day_offset = (time_spec.first_date - context.today).days
        distance = f"{format_count(abs(day_offset), 'day')} {'from now' if day_offset > 0 else 'ago'}"
        distance = format_day(time_spec.first_date, context.today) if abs(day_offset) == 1 else distance
        return create_result(
            create_message(
                "clock.other_day", day=format_full_date(time_spec.first_date, context.today), distance=distance
            ),
        )
    date_message = create_message(
        "clock.date", day=f"{format_full_date(now.date(), context.today)}, {now.year}", where=location_text
    )
    if (request.has_slot(Slot.ASK_DATE) or time_spec == TimeSpec(context.today)) and not request.has_slot(
        Slot.ASK_TIME
    ):
        return create_result(date_message, memory_updates={"time_spec": TimeSpec(context.today)})
    return create_result(
        create_message("clock.time", clock=format_time(now), where=location_text),
        date_message if request.has_slot(Slot.ASK_DATE) else None,
    )


def _get_countdown_target(time_spec: TimeSpec) -> TimeSpec:
    """Return the start of the named period, or the bound of an open interval such as "before noon"."""
    start_time, period = time_spec.start_time or time_spec.end_time, time_spec.day_period
    if period and not start_time:
        hour = period.start_hour or period.end_hour
        start_time, period = TimeOfDay(*divmod(round(hour * 60) % (24 * 60), 60)), None
    return TimeSpec(time_spec.first_date or time_spec.last_date, start_time=start_time, day_period=period)


def handle_social(request: Request, context: SkillContext) -> SkillResult:
    memory = context.memory
    if (
        request.has_slot(Slot.ANSWER_NO, Slot.ANSWER_DROP)
        and memory.has_recent_write
        and not request.has_slot(SlotGroup.ACT)
    ):
        return create_result(create_message("social.still_saved"))
    speech_act = next((slot for slot in _SPEECH_ACT_TEMPLATES if request.has_slot(slot)), None)
    if speech_act and not (speech_act == Slot.ACT_GREET and request.has_slot(Slot.ANSWER_DROP)):
        return create_result(create_message(_SPEECH_ACT_TEMPLATES[speech_act]))
    if request.has_slot(SlotGroup.WHEN, SlotGroup.PICK) and not request.has_slot(SlotGroup.ANSWER):
        return create_result(create_message("social.loose_end"))
    return create_result(create_message("social.chat" if request.operation == Operation.SMALL_TALK else "general.okay"))


def handle_help(request: Request, context: SkillContext) -> SkillResult:
    return create_result(create_message("help.short"), deferred_messages=(create_message("help.examples"),))


def handle_repeat(request: Request, context: SkillContext) -> SkillResult:
    return create_result(
        create_message("general.repeat", reply=context.memory.last_reply)
        if context.memory.last_reply
        else create_message("general.nothing_said")
    )


def handle_undo(request: Request, context: SkillContext) -> SkillResult:
    """Undo the last write of this utterance, or else the last committed transaction."""
    last_write = context.pending_writes[-1] if context.pending_writes else None
    if isinstance(last_write, Undo):
        raise exit_with_message(create_message("undo.one_at_a_time"))
    if not (
        summary := last_write.summary
        if isinstance(last_write, UndoableTransaction)
        else context.store.get_undo_summary()
    ):
        raise exit_with_message(create_message("undo.nothing"))
    memory_updates: MemoryUpdates = {
        "time_spec": TimeSpec(),
        "event_just_added": False,
        "event_just_changed": False,
        "listed_options": (),
        "focus": None,
    }
    title = request[Slot.TITLE]
    names_other_item = title and not matches_any_name(title, summary)
    summary = truncate_words(summary, 20)
    confirmation_prompt = create_message("undo.propose", summary=summary)
    return create_result(
        create_message("undo.done", summary=summary),
        write=Undo(),
        confirmation_prompt=confirmation_prompt,
        memory_updates=memory_updates,
        confidence=0.0 if names_other_item else 1.0,
    )


def handle_out_of_scope(request: Request, context: SkillContext) -> SkillResult:
    return create_result(
        create_message("general.emergency" if request.has_slot(Slot.ACT_EMERGENCY) else "general.refusal")
    )


SKILLS = [
    Skill(Intent.CLOCK, handle_clock, carryover_slots=("ask",)),
    Skill(Intent.SOCIAL, handle_social, SkillKind.SMALL_TALK),
    Skill(Intent.HELP, handle_help, SkillKind.CONTROL),
    Skill(Intent.REPEAT, handle_repeat, SkillKind.REPEAT),
    Skill(Intent.UNDO, handle_undo, SkillKind.CONTROL, has_side_effects=True),
    Skill(Intent.OUT_OF_SCOPE, handle_out_of_scope, SkillKind.FALLBACK),
]
