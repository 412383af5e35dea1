"""Summarises a day as a route: its stops, driving, first departure, finish, hazards and tight connections."""

from carassist.domain.request import Request, Subject
from carassist.domain.time_spec import TimeSpec
from carassist.nlg.formatting import format_count, format_day_adverbial, format_list, format_time
from carassist.nlg.itinerary import format_departure_time, format_stop_name
from carassist.nlg.message import create_message
from carassist.nlg.travel import format_travel_time
from carassist.skills.api.context import SkillContext
from carassist.skills.api.result import MemoryUpdates, SkillResult, create_result
from carassist.skills.calendar.reading.agenda import answer_agenda_query
from carassist.skills.resolution.events import create_event_option
from carassist.skills.resolution.itinerary import build_day_itinerary, create_unlocated_message
from carassist.skills.resolution.place_labels import format_travel_distance


def answer_briefing_query(request: Request, context: SkillContext) -> SkillResult:
    """Brief the driver on one day. For several days, a part of a day or a day without drives, list the agenda."""
    day, *later_days = request.time_spec.get_dates(context.today)
    if later_days or request.time_spec.day_period or day < context.today:
        return answer_agenda_query(request, context)
    itinerary = build_day_itinerary(day, context)
    if not (drives := itinerary.drives):
        return answer_agenda_query(request, context)
    (first_stop, first_leg), travel = drives[0], itinerary.total_travel
    has_only_visits = all(stop.place for stop in itinerary.stops)
    summary = create_message(
        "day.summary",
        count=format_count(len(itinerary.stops), "stop" if has_only_visits else "event"),
        day=format_day_adverbial(day, context.today),
        distance=format_travel_distance(travel, context),
        time=format_travel_time(travel),
    )
    bounds = create_message(
        "day.bounds_now" if first_leg.departure_time <= context.now else "day.bounds",
        departure=format_departure_time(first_leg, context.today),
        name=format_stop_name(first_stop.event.entry),
        end=format_time(max(stop.end_time for stop in itinerary.stops)),
    )
    hazards = format_list(dict.fromkeys(hazard for _, leg in drives for hazard in leg.hazards))
    hazard_times = (format_time(max(leg.departure_time, context.now)) for _, leg in drives if leg.hazards)
    tight_names = [format_stop_name(stop.event.entry) for stop, leg in drives if leg.is_tight]
    options = tuple(create_event_option(stop.event, context.today, False) for stop in itinerary.stops)
    return create_result(
        summary,
        bounds,
        create_message("day.hazard", hazards=hazards, clock=next(hazard_times)) if hazards else None,
        create_message("day.tight", *tight_names) if tight_names else None,
        create_unlocated_message(itinerary),
        context.position_warning if day == context.today else None,
        memory_updates=MemoryUpdates(event=None, listed_options=options, time_spec=TimeSpec(day), focus=Subject.EVENT),
    )
