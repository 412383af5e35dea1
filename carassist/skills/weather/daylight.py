"""Answer questions about sunrise and sunset."""

from datetime import date, datetime

from carassist.domain.forecast import Forecast
from carassist.domain.ontology import Slot
from carassist.domain.request import Request
from carassist.domain.semantics import Assertion, Operation, QuestionType, Tense
from carassist.domain.time_spec import DAY, HOUR, TimeSpec
from carassist.nlg.formatting import format_day, format_day_adverbial, format_duration, format_time
from carassist.nlg.message import create_message
from carassist.skills.api.context import SkillContext
from carassist.skills.api.result import SkillResult, create_result, exit_with_message

_NEXT_OCCURRENCE_THRESHOLD = 4 * HOUR  # after this, "when is sunrise" means the next one


def build_daylight_answer(
    request: Request, time_spec: TimeSpec, context: SkillContext, forecast: Forecast, city: str
) -> SkillResult:
    messages, day = [], time_spec.first_date or context.today
    for name in filter(lambda name: request.has_slot(f"ask.{name}"), ("sunrise", "sunset")):
        day = time_spec.first_date or context.today
        moment = _get_sun_time(name, day, forecast)
        if moment and moment < context.now and not request.time_spec and _is_about_next_day(request, moment, context):
            day += DAY
            moment = _get_sun_time(name, day, forecast)
        if not moment:
            has_day = any(daily.date == day for daily in forecast.days)
            period = format_day_adverbial(day, context.today)
            raise exit_with_message(
                create_message("weather.no_measure" if has_day else "weather.no_day", city=city, period=period)
            )
        local = moment.astimezone(forecast.zone)
        clock = format_time(local) + (" local time" if local.utcoffset() != moment.utcoffset() else "")
        messages.append(
            create_message("weather.sun", name=name, city=city, day=format_day(day, context.today), clock=clock)
        )
        if request.operation == Operation.TIME_UNTIL and moment > context.now:
            messages.append(create_message("weather.sun_in", length=format_duration(moment - context.now)))
    is_daylight = _is_daylight(time_spec, day, forecast, context)
    return create_result(*messages, facts={} if is_daylight is None else {Assertion.DAYLIGHT: is_daylight})


def _get_sun_time(name: str, day: date, forecast: Forecast) -> datetime | None:
    moments = (getattr(daily, name) for daily in forecast.days)
    return next((moment for moment in moments if moment and moment.astimezone(forecast.zone).date() == day), None)


def _is_about_next_day(request: Request, moment: datetime, context: SkillContext) -> bool:
    attributes = request.attributes
    if attributes.question == QuestionType.YES_NO or attributes.tense == Tense.PAST:
        return False
    awaits_sunrise = request.operation == Operation.TIME_UNTIL and request.has_slot(Slot.ASK_SUNRISE)
    return awaits_sunrise or attributes.tense == Tense.FUTURE or context.now - moment > _NEXT_OCCURRENCE_THRESHOLD


def _is_daylight(time_spec: TimeSpec, day: date, forecast: Forecast, context: SkillContext) -> bool | None:
    """Return whether the sun is up at the requested time, or now. Return None for a period instead of a time."""
    sunrise, sunset = _get_sun_time("sunrise", day, forecast), _get_sun_time("sunset", day, forecast)
    moment = time_spec.instant
    if time_spec.start_time and not moment:
        moment = time_spec.get_interval(day, forecast.zone)[0]
    elif not moment and day == context.today and not time_spec.day_period:
        moment = context.now
    return sunrise <= moment < sunset if sunrise and sunset and moment else None
