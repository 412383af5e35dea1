"""Select the response messages for the weather on one day or over several days."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from carassist.config.settings import Units
from carassist.domain.ontology import Slot
from carassist.domain.request import Request
from carassist.domain.semantics import Operation
from carassist.domain.weather_summary import WeatherSummary
from carassist.domain.weather_terms import Condition
from carassist.nlg.formatting import format_day, format_day_adverbial, format_list
from carassist.nlg.message import ResponseMessage, create_message
from carassist.nlg.weather import (
    SPEED_UNITS,
    format_outlook,
    format_precipitation,
    format_temperature,
    format_wind_speed,
)
from carassist.skills.api.context import SkillContext
from carassist.skills.weather.conditions import CRITERIA, Criterion


def build_hazard_warnings(summaries: Sequence[WeatherSummary]) -> list[ResponseMessage]:
    hazards = dict.fromkeys(hazard for summary in summaries for hazard in summary.hazards)
    return [create_message("weather.warning", dangers=format_list(hazards))] if hazards else []


def iter_single_day_messages(
    request: Request,
    summary: WeatherSummary,
    condition: Criterion | None,
    context: SkillContext,
    **template_values: str,
) -> Iterator[ResponseMessage]:
    measures = list(_iter_requested_measures(request, summary, condition, context.units))
    if None in measures:
        yield create_message("weather.no_measure", **template_values)
    elif measures:
        yield create_message("weather.outlook", outlook=", ".join(filter(None, measures)), **template_values)
    else:
        text = format_outlook(summary, context.units, include_probability=condition is CRITERIA[Condition.RAIN])
        is_hidden = (
            condition
            and condition.measure == "code"
            and condition.matches(summary)
            and not _is_shown_in_outlook(condition, summary)
        )
        yield create_message(
            "weather.outlook",
            outlook=f"{text}, {condition.name} at times" if condition and is_hidden else text,
            **template_values,
        )


def iter_multi_day_messages(
    request: Request,
    summaries: Sequence[WeatherSummary],
    condition: Criterion | None,
    context: SkillContext,
    **template_values: str,
) -> Iterator[ResponseMessage]:
    extremes = [name for name in ("high", "low", "wind") if request.has_slot(f"ask.{name}")]
    extremes = [] if request.temperature_limit else extremes
    for name in extremes:
        known = [(value, summary.day) for summary in summaries if (value := getattr(summary, name)) is not None]
        if not known:
            yield create_message("weather.no_measure", **template_values)
            continue
        value, day = (min if name == "low" else max)(known, key=lambda pair: pair[0])
        amount = (
            format_wind_speed(value, context.units, request.weather_unit)
            if name == "wind"
            else f"{format_temperature(value, context.units)} degrees"
        )
        yield create_message(
            f"weather.extreme_{name}", amount=amount, day=format_day_adverbial(day, context.today), **template_values
        )
    if extremes:
        return
    if request.has_slot(Slot.ASK_HUMIDITY) or (condition and condition.measure == "humidity"):
        humidity_items = [
            f"{format_day(s.day, context.today)} {round(s.humidity)}% humidity" for s in summaries if s.humidity
        ]
        yield (
            create_message("weather.range", *humidity_items, **template_values)
            if humidity_items
            else create_message("weather.no_measure", **template_values)
        )
    elif request.operation in (Operation.BEST_DAY, Operation.WORST_DAY):
        best = request.operation == Operation.BEST_DAY
        summary = (min if best else max)(summaries, key=lambda s: _rank_day(s, condition))
        day_text, rank = format_day(summary.day, context.today), "best" if best else "worst"
        yield create_message(
            "weather.pick", rank=rank, day=day_text, outlook=format_outlook(summary, context.units), **template_values
        )
    elif condition:
        days = format_list(
            format_day(summary.day, context.today) for summary in summaries if condition.matches(summary)
        )
        yield create_message(
            "weather.days" if days else "weather.no_days", condition=condition.name, days=days, **template_values
        )
    else:
        yield create_message(
            "weather.range", *(_format_day_summary(summary, context) for summary in summaries), **template_values
        )


def create_precipitation_message(
    request: Request, summaries: Sequence[WeatherSummary], units: Units, **template_values: str
) -> ResponseMessage | None:
    """Report the total precipitation. Return None if there is none, or the forecast gives no amounts."""
    if not (total := sum(summary.precipitation or 0 for summary in summaries)):
        return None
    wettest = max(summaries, key=lambda summary: summary.precipitation or 0)
    is_snow = CRITERIA[Condition.SNOW].matches(wettest)  # the forecast gives the depth of the melted snow
    amount = format_precipitation(total, units, request.weather_unit) + " of water" * is_snow
    outlook = f"{wettest.sky or 'rain'}, {amount}" if len(summaries) == 1 else f"{amount} in all"
    return create_message("weather.outlook", outlook=outlook, **template_values)


def _rank_day(summary: WeatherSummary, condition: Criterion | None) -> tuple[float, ...]:
    """Return a key by which better weather sorts first, with the measure of `condition` as its first component."""
    measures: dict[str, float | None] = {
        Condition.WIND: summary.wind,
        Condition.RAIN: summary.precipitation,
        Condition.DRY: summary.precipitation,
        Condition.SNOW: CRITERIA[Condition.SNOW].matches(summary),
    }
    measure = measures.get(condition.name) if condition else None
    return measure or 0, summary.code or 0, summary.rain_probability or 0, -(summary.high or 0)


def _is_shown_in_outlook(condition: Criterion, summary: WeatherSummary) -> bool:
    """Return whether the summary's representative code alone implies `condition`."""
    return condition.matches(replace(summary, codes=frozenset({summary.code or 0})))


def _format_day_summary(summary: WeatherSummary, context: SkillContext) -> str:
    high = "" if summary.high is None else f"high {format_temperature(summary.high, context.units)}"
    return f"{format_day(summary.day, context.today)} {', '.join(filter(None, (summary.sky, high)))}"


def _iter_requested_measures(
    request: Request, summary: WeatherSummary, condition: Criterion | None, units: Units
) -> Iterator[str | None]:
    """Yield each requested measure as text, or None if the forecast lacks it."""
    measure = condition.measure if condition else ""
    for name, value in (("high", summary.high), ("low", summary.low)):
        if request.has_slot(f"ask.{name}"):
            yield None if value is None else f"a {name} of {format_temperature(value, units)} degrees"
    if request.has_slot(Slot.ASK_WIND) or measure == "wind" or request.weather_unit in SPEED_UNITS:
        yield (
            None
            if summary.wind is None
            else f"wind up to {format_wind_speed(summary.wind, units, request.weather_unit)}"
        )
    if request.has_slot(Slot.ASK_HUMIDITY) or measure == "humidity":
        yield None if summary.humidity is None else f"{round(summary.humidity)}% humidity"
