"""Snapshots of the dialogue state: the dashboard overview and the recogniser's vocabulary."""

from carassist.dialogue.proactivity import NextIntentPredictor
from carassist.dialogue.state import DialogueState
from carassist.domain.events import Overview
from carassist.domain.ontology import INTENTS
from carassist.domain.time_spec import DAY, TimeSpec
from carassist.nlg.events import format_agenda_item
from carassist.skills.api.context import SkillContext
from carassist.skills.resolution.forecasts import format_local_weather
from carassist.skills.resolution.itinerary import build_day_itinerary
from carassist.storage.maps.directory import MAP_ATTRIBUTION

_WEATHER_CREDIT = "Weather by Open-Meteo.com"
_MAX_LIST_ITEMS = 12
_MAX_NAMES = 150


def build_overview(state: DialogueState, context: SkillContext, predictor: NextIntentPredictor, demo: bool) -> Overview:
    today_entries = [
        event.entry for event in context.get_events(*TimeSpec().get_interval(context.today, context.now.tzinfo))
    ]
    upcoming = [entry for entry in today_entries if entry.end >= context.now] or today_entries
    forecast, trip = format_local_weather(context), context.trip
    credits = (
        MAP_ATTRIBUTION if context.store.places.has_map else "",
        _WEATHER_CREDIT if forecast and not demo else "",
    )
    return Overview(
        now=context.now,
        slot_memory=state.memory.get_filled_slots() | _get_pending_task_names(state),
        tasks=tuple((task.request.intent, task.question.awaiting) for task in reversed(state.tasks)),
        next_intents=predictor.transition_model.predict_next_intents(
            dict(zip(INTENTS, state.tracker.intents.tolist(), strict=True))
        ),
        threshold=predictor.threshold,
        transitions=tuple(map(tuple, predictor.transition_model.matrix.tolist())),
        agenda=tuple(map(format_agenda_item, upcoming[:_MAX_LIST_ITEMS])),
        forecast=forecast,
        choices=tuple(option.label for option in state.memory.listed_options[:_MAX_LIST_ITEMS]),
        manoeuvre=(trip.next_instruction or f"Heading to {context.store.places.format_label(trip.destination)}")
        if trip
        else "",
        credits=tuple(filter(None, credits)),
        itinerary=build_day_itinerary(context.today, context),
        position=context.position,
        route=trip.remaining_shape if trip else (),
    )


def _get_pending_task_names(state: DialogueState) -> dict[str, str]:
    """Return the `what.*` and `who.*` slot values of the top pending task."""
    slots = state.tasks[-1].request.slots if state.tasks else {}
    return {slot: values[-1] for slot, values in slots.items() if slot.startswith(("what.", "who."))}


def build_vocabulary(context: SkillContext) -> list[str]:
    """Return the driver's names, most probable first: listed options, upcoming events, then places."""
    offered = [name for option in context.memory.listed_options for name in option.keywords[:1]]
    entries = [event.entry for event in context.get_events(context.now - DAY, context.now + DAY * 14)[:_MAX_NAMES]]
    event_names = [
        name for entry in entries for name in (entry.title, *entry.people[:4], entry.location.partition(",")[0])
    ]
    places = context.store.places
    names = dict.fromkeys((*offered, *event_names, *places.list_labels()))
    return [
        name
        for name in (*list(names)[:_MAX_NAMES], *places.list_nearby_names(context.position, _MAX_NAMES))
        if 0 < len(name) < 60
    ]
