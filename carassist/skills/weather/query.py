"""The weather handler, which resolves the place and days, and the proactive forecast for a booking."""

from dataclasses import replace

from carassist.core.names import split_names
from carassist.domain.forecast import Forecast
from carassist.domain.ontology import Intent, Slot, SlotGroup, get_group
from carassist.domain.records import Place
from carassist.domain.request import Determiner, PlaceReference, Request, Subject
from carassist.domain.semantics import Assertion, Operation, QuestionType, Role, Tense
from carassist.domain.time_spec import DAY, TimeSpec
from carassist.nlg.formatting import format_count, format_period, format_proper_name, truncate_words
from carassist.nlg.message import ResponseMessage, create_message
from carassist.nlg.weather import format_outlook
from carassist.skills.api.context import SkillContext
from carassist.skills.api.guards import require_valid_time_spec
from carassist.skills.api.result import (
    SkillEarlyExit,
    SkillResult,
    create_result,
    exit_with_message,
    exit_with_question,
    update_memory_on_exit,
)
from carassist.skills.api.skill import ProactiveBehavior, Skill
from carassist.skills.resolution.events import (
    create_not_found_message,
    find_candidate_events,
    get_event_arguments,
    is_event_reference,
    resolve_event,
)
from carassist.skills.resolution.forecasts import get_city_name, summarize_forecast
from carassist.skills.resolution.geocoding import build_event_memory, build_place_memory, find_town
from carassist.skills.resolution.places import find_best_name_match
from carassist.skills.resolution.time_bounds import apply_time_bound
from carassist.skills.weather.answers import build_weather_answer, get_reference_day

_MAX_TOWNS = 6
_SEARCH_DAY_COUNT = 7  # of a question for a day or a time: "when will it rain"


def handle_weather_query(request: Request, context: SkillContext) -> SkillResult:
    if len(towns := _get_town_names(request, context)) > 1:
        return _handle_multiple_towns(towns, request, context)
    request, context, missing_event_message = _apply_event(request, context)
    place, time_spec = (
        _resolve_location(request, context),
        _resolve_days(request, context).resolve_meridiem(context.now),
    )
    memory_updates = {"time_spec": time_spec, **(build_place_memory(place) if place else {"city": None})}
    with update_memory_on_exit(**memory_updates):
        forecast, city = _get_forecast(place, context)
        answer = build_weather_answer(request, *_convert_to_local_date(time_spec, forecast, context), forecast, city)
    messages = list(answer.messages)
    if missing_event_message:
        messages.append(missing_event_message)
    elif request.operation == Operation.PLAN_IMPACT:
        messages.append(create_message("weather.no_effects"))
    messages[2:2] = _build_age_warning(forecast, time_spec, context)  # a long reply is truncated at the end
    # The forecast decides neither a cancellation nor which day was meant, and may be for the wrong day.
    is_undecided = missing_event_message or request.operation in (Operation.PLAN_IMPACT, Operation.FORECAST_DAY)
    return create_result(
        *messages,
        facts={} if is_undecided else answer.facts,
        memory_updates=memory_updates,
        fact_key=_build_fact_key(city, time_spec),
    )


def _apply_event(request: Request, context: SkillContext) -> tuple[Request, SkillContext, ResponseMessage | None]:
    """Take the time and place from the event that `request` names or is anchored to, and apply its time bounds.

    The message is set if the event is not in the calendar and `request` names no day.
    """
    subjects = [(Role.AT, request)] if request.has_slot(Slot.TITLE, SlotGroup.WHO) else []
    for role in (Role.AFTER, Role.BEFORE, Role.AT):
        for item in get_event_arguments(request, role):
            if is_event_reference(item) and not (item.meal_period or item.has_slot(Slot.REF_TIME)):
                subjects.append((role, item))
            else:
                request = replace(request, time_spec=apply_time_bound(request.time_spec, role, item, context.today))
    if not subjects:
        return request, context, None
    role, item = subjects[0]
    day = TimeSpec(request.time_spec.first_date or item.time_spec.first_date)
    lookup_time = day if item.has_slot(SlotGroup.WHAT, SlotGroup.WHO) else day.merge(item.time_spec)
    if not find_candidate_events(item, context, lookup_time):
        return request, context, None if day else create_not_found_message(item, context, day)
    event = resolve_event(item, context, lookup_time, create_message("event.which"))
    context = replace(context, memory=replace(context.memory, **build_event_memory(event, context)))
    is_after = role == Role.AFTER and not event.entry.all_day
    time_spec = TimeSpec.from_datetime(event.entry.end) if is_after else context.memory.time_spec
    return replace(request.without_slots(SlotGroup.REF), time_spec=time_spec.merge(request.time_spec)), context, None


def _get_town_names(request: Request, context: SkillContext) -> list[str]:
    """Return the requested towns. One span is split only if it is no town ("Portland, Maine") and its parts are."""
    names: list[str] = []
    for value in request.slots.get(Slot.CITY, ()):
        parts = split_names(value)
        is_list = len(parts) > 1 and not find_town(value, context) and all(find_town(part, context) for part in parts)
        names += parts if is_list else [value]
    return names[:_MAX_TOWNS]


def _handle_multiple_towns(towns: list[str], request: Request, context: SkillContext) -> SkillResult:
    """Combine the first message for each town, and the facts on which all towns agree."""
    results = []
    for town in towns:
        try:
            results.append(handle_weather_query(request.with_slot(Slot.CITY, town), context))
        except SkillEarlyExit as early_exit:
            if early_exit.result.question:
                raise
            results.append(early_exit.result)
    facts: dict[Assertion, bool] = {
        assertion: value
        for assertion, value in results[0].facts.items()
        if assertion not in (Assertion.WARMER, Assertion.COLDER)  # these compare days, not towns
        and all(result.facts.get(assertion) == value for result in results)
    }
    age = [message for result in results for message in result.messages if message.template_name == "weather.old"][:1]
    return replace(results[-1], messages=(*(result.messages[0] for result in results), *age), facts=facts)


def offer_booking_forecast(context: SkillContext) -> SkillResult | None:
    place, time_spec = context.memory.city, context.memory.time_spec
    point = place.point if place else context.position
    forecast = point and context.weather.find_forecast(point)
    if not (forecast and time_spec.first_date):
        return None
    time_spec = TimeSpec(time_spec.first_date, start_time=time_spec.start_time)
    if start := time_spec.resolve_start(context.now):
        time_spec = replace(time_spec, instant=start)  # the booking is in the driver's time zone, not the city's
    if not (summary := summarize_forecast(forecast, time_spec.get_dates(context.today)[0], time_spec, context.now)):
        return None
    city, request = get_city_name(place, context), context.memory.last_request
    is_read_back = place and request and request.intent == Intent.CALENDAR_ADD  # which names the city and the time
    message = create_message(
        "weather.ahead_of_booking" if is_read_back else "weather.ahead",
        city=city,
        period=format_period(time_spec, context.today),
        outlook=format_outlook(summary, context.units),
    )
    return create_result(
        message, *_build_age_warning(forecast, time_spec, context), fact_key=_build_fact_key(city, time_spec)
    )


def _resolve_location(request: Request, context: SkillContext) -> Place | None:
    """Return the place that the request is about, or None for the car's position."""
    if not request.has_slot(SlotGroup.WHERE):
        request = request.get_argument(Role.DESTINATION) or request.get_argument(Role.NEAR) or request
    if name := request[Slot.CITY] or request[Slot.PLACE] or request[Slot.NEAR]:
        town = find_town(name, context, exact=not request.has_slot(Slot.CITY))
        if place := context.store.places.get_saved_place(name) or town or find_best_name_match(name, context):
            return place
        raise exit_with_message(
            create_message("weather.unknown_city", name=truncate_words(format_proper_name(name))), city=None
        )
    if request.place_reference is PlaceReference.HERE:
        return None
    if request.has_slot(Slot.PICK_ROUTE, Slot.ASK_ARRIVAL) or request.place_reference is PlaceReference.DESTINATION:
        return context.trip.destination if context.trip else context.memory.place
    return context.memory.place if request.has_slot(Slot.REF_PLACE) else context.memory.city


def _resolve_days(request: Request, context: SkillContext) -> TimeSpec:
    time_spec, remembered_time = request.time_spec, context.memory.time_spec
    require_valid_time_spec(time_spec)
    if request.operation == Operation.FORECAST_DAY and remembered_time.first_date:
        return remembered_time
    if get_reference_day(request):
        return replace(time_spec, first_date=request.span_dates[0], last_date=None, explicit_dates=())
    if time_spec.first_date or time_spec.day_count:
        return replace(time_spec, first_date=time_spec.first_date or context.today)
    if not time_spec and _searches_for_day(request):
        return TimeSpec(context.today, day_count=_SEARCH_DAY_COUNT)
    if not time_spec and _asks_about_today(request, context):
        return TimeSpec(context.today)
    if remembered_time.first_date and remembered_time.first_date >= context.today and _keeps_remembered_day(context):
        return replace(
            time_spec,
            first_date=remembered_time.first_date,
            last_date=remembered_time.last_date,
            day_count=remembered_time.day_count,
        )
    start = time_spec.resolve_start(context.now) if time_spec.start_time else None
    return replace(time_spec, first_date=start.date() if start else context.today)


def _searches_for_day(request: Request) -> bool:
    if request.has_slot(Slot.ASK_SUNRISE, Slot.ASK_SUNSET) or request.operation == Operation.CONDITION_END:
        return False
    return (
        request.has_slot(Slot.ASK_DATE)
        or request.operation in (Operation.BEST_DAY, Operation.WORST_DAY, Operation.TIME_UNTIL)
        or (request.has_slot(Slot.CONDITION, Slot.TEMPERATURE_LIMIT) and request.has_slot(Slot.ASK_TIME))
        or (request.attributes.assertion in (Assertion.WARMER, Assertion.COLDER) and not request.has_slot(Slot.CITY))
    )


def _asks_about_today(request: Request, context: SkillContext) -> bool:
    """Return whether a request without a day is about today: "is it icy" is, unless it follows a forecast."""
    attributes, last_request = request.attributes, context.memory.last_request
    asks_for_state = (
        (attributes.tense, attributes.question) == (Tense.UNSPECIFIED, QuestionType.YES_NO)
        and request.determiners.get(Slot.CONDITION) == Determiner.NONE  # unlike "do I need a coat"
        and not request.has_slot(Slot.REF_PLACE)
    )
    follows_forecast = last_request is not None and last_request.intent == Intent.WEATHER_QUERY
    return attributes.tense == Tense.PRESENT or (asks_for_state and not follows_forecast)


def _keeps_remembered_day(context: SkillContext) -> bool:
    """Return whether the remembered day still applies, which it does not after a place or route request."""
    last_request = context.memory.last_request
    is_after_navigation = last_request and get_group(last_request.intent) in ("place", "route")
    return not is_after_navigation or context.memory.focus == Subject.EVENT


def _convert_to_local_date(
    time_spec: TimeSpec, forecast: Forecast, context: SkillContext
) -> tuple[TimeSpec, SkillContext]:
    """Reinterpret "today" in the forecast's time zone, if the date differs there."""
    local_now = context.now.astimezone(forecast.zone)
    if (
        time_spec.first_date == context.today
        and local_now.date() != context.today
        and not (time_spec.instant or time_spec.last_date)
    ):
        return replace(time_spec, first_date=local_now.date()), replace(context, now=local_now)
    return time_spec, context


def _get_forecast(place: Place | None, context: SkillContext) -> tuple[Forecast, str]:
    point = place.point if place else context.position
    if point is None and context.store.forecasts.is_empty() and not context.weather.online:
        raise exit_with_message(create_message("weather.nothing"))
    if point is None:
        raise exit_with_question(Slot.CITY, create_message("weather.ask_city"))
    forecast, city = context.weather.find_forecast(point), get_city_name(place, context)
    if forecast is None and context.weather.is_fetching(point):
        raise exit_with_message(create_message("weather.fetching", city=city))
    if forecast is None:
        raise exit_with_message(
            create_message("weather.empty" if context.store.forecasts.is_empty() else "weather.no_city", city=city)
        )
    return forecast, city


def _build_age_warning(forecast: Forecast, time_spec: TimeSpec, context: SkillContext) -> list[ResponseMessage]:
    age = context.now - forecast.get_issue_time(time_spec.get_dates(context.today))
    return [create_message("weather.old", age=format_count(age.days, "day"))] if age > DAY else []


def _build_fact_key(city: str, time_spec: TimeSpec) -> str:
    return f"weather {city} {time_spec.first_date} {time_spec.resolve_start_time()}"


SKILLS = [
    Skill(
        Intent.WEATHER_QUERY,
        handle_weather_query,
        carryover_slots=("when", "where", "weather", "ask"),
        proactive_behavior=ProactiveBehavior(offer_booking_forecast, (Slot.CITY,), (Slot.DATE,), defers_write=True),
    )
]
