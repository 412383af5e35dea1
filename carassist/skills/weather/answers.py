"""Build the messages and facts that answer a weather question from a forecast."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from carassist.domain.forecast import Forecast
from carassist.domain.ontology import Slot
from carassist.domain.request import Request
from carassist.domain.semantics import Assertion, Operation, Tense
from carassist.domain.time_spec import DAY, TimeSpec
from carassist.domain.weather_summary import WeatherSummary
from carassist.domain.weather_terms import Condition
from carassist.nlg.formatting import format_day, format_day_adverbial, format_period, format_time
from carassist.nlg.message import ResponseMessage, create_message
from carassist.nlg.weather import convert_temperature, format_outlook, format_temperature
from carassist.skills.api.context import SkillContext
from carassist.skills.api.result import SkillResult, create_result, exit_with_message
from carassist.skills.resolution.forecasts import summarize_forecast
from carassist.skills.weather.conditions import (
    CRITERIA,
    TEMPERATURE_UNITS,
    Criterion,
    find_condition_intervals,
    holds_throughout,
    select_criteria,
)
from carassist.skills.weather.daylight import build_daylight_answer
from carassist.skills.weather.messages import (
    build_hazard_warnings,
    create_precipitation_message,
    iter_multi_day_messages,
    iter_single_day_messages,
)

_MAX_FORECAST_DAYS = 16
_NIGHT_END_HOUR = 30  # 6 am the next day, since a night is coldest at its end


def build_weather_answer(
    request: Request, time_spec: TimeSpec, context: SkillContext, forecast: Forecast, city: str
) -> SkillResult:
    if request.has_slot(Slot.ASK_SUNRISE, Slot.ASK_SUNSET):
        return build_daylight_answer(request, time_spec, context, forecast, city)
    context = replace(context, units=TEMPERATURE_UNITS.get(request.weather_unit, context.units))
    time_spec = _adjust_period(request, time_spec)
    days = time_spec.get_dates(context.today)[:_MAX_FORECAST_DAYS]
    summaries = [
        summary
        for day in days
        if day >= context.today and (summary := summarize_forecast(forecast, day, time_spec, context.now))
    ]
    if summaries and not summaries[0].is_hourly:  # daily data only, so the reply must not name an hour
        time_spec = replace(time_spec, start_time=None, end_time=None, day_period=None, instant=None)
    period = "now" if time_spec.instant == context.now else format_period(time_spec, context.today)
    if not summaries:
        raise exit_with_message(create_message("weather.no_day", city=city, period=period))
    if request.attributes.assertion in (Assertion.WARMER, Assertion.COLDER) and not request.temperature_limit:
        return _compare_temperatures(request, summaries, time_spec, forecast, context, city)
    current_summary = _summarize_current_hour(request, time_spec, forecast, context)
    evaluated_summaries = [current_summary] if current_summary else summaries
    criteria = select_criteria(request, evaluated_summaries, context.units)
    if not criteria and request.operation == Operation.CONDITION_END:
        criteria = [CRITERIA[Condition.RAIN]]
    criterion = criteria[-1] if criteria else None
    if criterion and not any(map(criterion.is_known, summaries)):
        raise exit_with_message(create_message("weather.no_measure", city=city, period=period))
    if len(days) > 1:
        covered_days = replace(time_spec, first_date=summaries[0].day, last_date=summaries[-1].day, day_count=None)
        period = format_period(covered_days, context.today)
    if request.operation == Operation.PRECIPITATION and (
        message := create_precipitation_message(request, summaries, context.units, city=city, period=period)
    ):
        messages = [message]
    elif len(days) > 1:
        messages = list(iter_multi_day_messages(request, summaries, criterion, context, city=city, period=period))
    elif current_summary:
        messages = list(iter_single_day_messages(request, current_summary, criterion, context, city=city, period="now"))
        messages.append(create_message("weather.later", outlook=format_outlook(summaries[0], context.units)))
    else:
        messages = list(iter_single_day_messages(request, summaries[0], criterion, context, city=city, period=period))
    if summaries[-1].day < days[-1] and (request.time_spec or not time_spec.day_count):
        messages.append(create_message("weather.ends", day=format_day_adverbial(summaries[-1].day, context.today)))
    if criterion and _asks_for_hours(request, len(days)):
        messages += _build_onset_messages(criterion, summaries, forecast, context)
    if request.operation == Operation.ALERTS:
        return create_result(*messages, *build_hazard_warnings(summaries), create_message("weather.no_alerts"))
    if len(days) == 1 or not request.has_slot(Slot.ASK_HIGH, Slot.ASK_LOW, Slot.ASK_WIND):
        messages += build_hazard_warnings(summaries)
    if request.operation == Operation.CONDITION_END and not current_summary:  # the hours answer "will it stop"
        return create_result(*messages)
    return create_result(
        *messages, facts=_compute_facts(request, criteria, evaluated_summaries, time_spec, forecast, context)
    )


def get_reference_day(request: Request) -> date | None:
    """Return the second day of "is Friday warmer than Thursday", or None for any other request."""
    is_comparison = request.attributes.assertion in (Assertion.WARMER, Assertion.COLDER)
    return request.span_dates[1] if is_comparison and len(request.span_dates) == 2 else None


def _adjust_period(request: Request, time_spec: TimeSpec) -> TimeSpec:
    limit, period = request.temperature_limit, time_spec.day_period
    asks_for_minimum = (
        request.has_slot(Slot.ASK_LOW) or (Condition.ICE,) in request.conditions or (limit and not limit.is_above)
    )
    if period and period.name == "night" and asks_for_minimum:
        return replace(time_spec, day_period=period._replace(end_hour=_NIGHT_END_HOUR))
    if request.has_slot(Slot.ASK_HIGH, Slot.ASK_LOW) and not (period or time_spec.end_time):
        return replace(time_spec, start_time=None, instant=None)
    return time_spec


def _asks_for_hours(request: Request, day_count: int) -> bool:
    return (
        request.has_slot(Slot.ASK_TIME, Slot.ASK_DURATION)
        or request.operation in (Operation.CONDITION_END, Operation.TIME_UNTIL)
        or (request.attributes.assertion == Assertion.CONDITION_THROUGHOUT and day_count == 1)
    )


def _summarize_current_hour(
    request: Request, time_spec: TimeSpec, forecast: Forecast, context: SkillContext
) -> WeatherSummary | None:
    """Return the current hour's summary if the question is about now ("is it raining?"), else None."""
    tense = request.attributes.tense
    is_present = tense == Tense.PRESENT or (tense == Tense.UNSPECIFIED and request.has_slot(Slot.ASK_TEMPERATURE))
    asks_for_day = request.has_slot(Slot.ASK_HIGH, Slot.ASK_LOW, Slot.ASK_TIME, Slot.ASK_DURATION)
    if not is_present or asks_for_day or request.time_spec or time_spec != TimeSpec(context.today):
        return None
    summary = summarize_forecast(forecast, context.today, TimeSpec(instant=context.now), context.now)
    return summary if summary and summary.is_hourly else None


def _compare_temperatures(
    request: Request,
    summaries: Sequence[WeatherSummary],
    time_spec: TimeSpec,
    forecast: Forecast,
    context: SkillContext,
    city: str,
) -> SkillResult:
    """Compare the warmest or coldest requested day with the reference day, or a later hour of today with now."""
    reference_day = get_reference_day(request) or context.today
    other_days = [summary for summary in summaries if summary.day != reference_day] or summaries
    select = max if request.attributes.assertion == Assertion.WARMER else min
    summary = select(other_days, key=lambda candidate: candidate.high or 0)
    period = format_period(
        replace(time_spec, first_date=summary.day, last_date=None, day_count=None, explicit_dates=()), context.today
    )
    message = create_message(
        "weather.outlook", city=city, period=period, outlook=format_outlook(summary, context.units)
    )
    warnings, is_same_day = build_hazard_warnings([summary]), summary.day == reference_day
    reference_time = TimeSpec(instant=context.now) if is_same_day else TimeSpec()
    reference = summarize_forecast(forecast, reference_day, reference_time, context.now)
    has_hours = bool(time_spec.day_period or time_spec.start_time)
    if is_same_day != has_hours or summary.high is None or not reference or reference.high is None:
        return create_result(message, *warnings)
    difference = convert_temperature(summary.high, context.units) - convert_temperature(reference.high, context.units)
    comparison = create_message(
        "weather.compared_now" if is_same_day else "weather.compared",
        day=format_day(reference_day, context.today),
        degrees=format_temperature(reference.high, context.units),
    )
    facts = {Assertion.WARMER: difference > 0, Assertion.COLDER: difference < 0}
    return create_result(message, comparison, *warnings, facts=facts)


def _compute_facts(
    request: Request,
    criteria: Sequence[Criterion],
    summaries: list[WeatherSummary],
    time_spec: TimeSpec,
    forecast: Forecast,
    context: SkillContext,
) -> dict[Assertion, bool]:
    """Return whether the criteria hold, or no fact if they disagree: "rain and wind" is not "rain or wind"."""
    is_throughout = request.attributes.assertion == Assertion.CONDITION_THROUGHOUT
    values = {
        holds_throughout(criterion, summaries, time_spec, forecast, context.now)
        if is_throughout
        else any(map(criterion.matches, summaries))
        for criterion in criteria
    }
    assertion = Assertion.CONDITION_THROUGHOUT if is_throughout else Assertion.CONDITION
    return {assertion: values.pop()} if len(values) == 1 else {}


def _build_onset_messages(
    criterion: Criterion, summaries: Sequence[WeatherSummary], forecast: Forecast, context: SkillContext
) -> list[ResponseMessage]:
    """Report the hours in which `criterion` holds, on the first day that it does."""
    summary = next(filter(criterion.matches, summaries), None)
    if not summary or not (intervals := find_condition_intervals(criterion, forecast, summary.day, context.now)):
        return []
    (start, _), (_, end), day = intervals[0], intervals[-1], format_day(summary.day, context.today)
    name = criterion.name + " on and off" * (len(intervals) > 1)
    hours = f"from {'now' if start <= context.now else format_time(start)} to {format_time(end)}"
    return [create_message("weather.hours", condition=name, day=day, hours="all day" if end - start >= DAY else hours)]
