"""Weather conditions that drivers ask about, as predicates on a WeatherSummary."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, datetime

from carassist.config.settings import Units
from carassist.domain.forecast import Forecast
from carassist.domain.ontology import Slot
from carassist.domain.request import Request
from carassist.domain.time_spec import HOUR, TimeSpec, add_elapsed_time
from carassist.domain.weather_summary import WMO_DESCRIPTIONS, WeatherSummary
from carassist.domain.weather_terms import Condition, TemperatureLimit, WeatherUnit
from carassist.nlg.weather import convert_temperature
from carassist.skills.resolution.forecasts import summarize_forecast

_SNOW_CODES = {71, 73, 75, 77, 85, 86}
_RAIN_CODES = {code for code in WMO_DESCRIPTIONS if code >= 51} - _SNOW_CODES


@dataclass(frozen=True)
class Criterion:
    """A test of the weather, for a condition or a temperature limit."""

    name: str
    matches: Callable[[WeatherSummary], bool]
    measure: str = "code"  # the WeatherSummary field that it needs
    fallback_measure: str = ""  # a field that suffices if `measure` is None
    matches_throughout: Callable[[WeatherSummary], bool] | None = None  # if stricter than `matches`

    def is_known(self, summary: WeatherSummary) -> bool:
        return any(
            getattr(summary, measure) is not None for measure in (self.measure, self.fallback_measure) if measure
        )


def _is_rainy(summary: WeatherSummary) -> bool:
    return bool(summary.codes & _RAIN_CODES) or (
        (summary.rain_probability or 0) >= 50 and not summary.codes & _SNOW_CODES
    )


def _is_at_least(value: float | None, minimum: float) -> bool:
    return value is not None and value >= minimum


def _is_at_most(value: float | None, maximum: float) -> bool:
    return value is not None and value <= maximum


CRITERIA = {
    Condition(criterion.name): criterion
    for criterion in (
        Criterion(Condition.SNOW, lambda s: bool(s.codes & _SNOW_CODES)),
        Criterion(Condition.HAIL, lambda s: bool(s.codes & {96, 99})),
        Criterion(Condition.STORMS, lambda s: Condition.STORMS in s.hazards),
        Criterion(Condition.RAIN, _is_rainy, fallback_measure="rain_probability"),
        Criterion(Condition.ICE, lambda s: Condition.ICE in s.hazards, fallback_measure="remaining_low"),
        Criterion(Condition.FOG, lambda s: Condition.FOG in s.hazards),
        Criterion(Condition.DRY, lambda s: not (_is_rainy(s) or s.codes & _SNOW_CODES), "code", "rain_probability"),
        Criterion(Condition.SUNSHINE, lambda s: _is_at_most(s.code, 2)),
        Criterion(Condition.CLOUD, lambda s: _is_at_least(s.code, 2)),
        Criterion(Condition.WIND, lambda s: _is_at_least(s.wind, 29), "wind"),
        Criterion(Condition.HUMID, lambda s: _is_at_least(s.humidity, 70), "humidity"),
        Criterion(Condition.HOT, lambda s: _is_at_least(s.high, 28), "high"),
        Criterion(Condition.WARM, lambda s: _is_at_least(s.high, 20), "high"),
        Criterion(Condition.COOL, lambda s: _is_at_most(s.high, 16), "high"),
        Criterion(Condition.COLD, lambda s: _is_at_most(s.high, 10), "high"),
        Criterion(Condition.FINE, lambda s: _is_at_most(s.code, 3) and not _is_rainy(s)),
        Criterion(Condition.BAD, lambda s: _is_at_least(s.code, 45)),
    )
}
TEMPERATURE_UNITS: dict[WeatherUnit | None, Units] = {WeatherUnit.CELSIUS: "metric", WeatherUnit.FAHRENHEIT: "imperial"}


def select_criteria(request: Request, summaries: list[WeatherSummary], units: Units) -> list[Criterion]:
    """Return one criterion for each condition or limit of `request`. Of alternatives, prefer one that holds."""
    if request.temperature_limit:
        return [_create_limit_criterion(request.temperature_limit, request, units)]
    groups = ([CRITERIA[condition] for condition in conditions] for conditions in request.conditions)
    return [next((item for item in group if any(map(item.matches, summaries))), group[0]) for group in groups]


def _create_limit_criterion(limit: TemperatureLimit, request: Request, units: Units) -> Criterion:
    units = TEMPERATURE_UNITS.get(limit.unit, units)
    measure, opposite_measure = ("high", "low") if limit.is_above else ("low", "high")
    if request.has_slot(Slot.ASK_HIGH, Slot.ASK_LOW):
        measure = opposite_measure = "high" if request.has_slot(Slot.ASK_HIGH) else "low"

    def is_passed(celsius: float | None) -> bool:
        return celsius is not None and limit.is_passed_by(convert_temperature(celsius, units))

    degrees = str(limit.degrees).replace("-", "minus ")
    side = "above" if limit.is_above else "below"
    return Criterion(
        f"temperatures of {degrees} or {side}" if limit.is_inclusive else f"temperatures {side} {degrees}",
        lambda summary: is_passed(getattr(summary, measure)),
        measure,
        matches_throughout=lambda summary: is_passed(getattr(summary, opposite_measure)),
    )


def holds_throughout(
    criterion: Criterion, summaries: list[WeatherSummary], time_spec: TimeSpec, forecast: Forecast, now: datetime
) -> bool:
    """Return whether `criterion` holds on every day, and a sky condition also in every hour of `time_spec`."""
    if not all(map(criterion.matches_throughout or criterion.matches, summaries)):
        return False
    if criterion.measure != "code" or time_spec.instant:
        return True
    intervals = {summary.day: time_spec.get_interval(summary.day, forecast.zone) for summary in summaries}
    return all(
        criterion.matches(summary)
        for day, (period_start, period_end) in intervals.items()
        for start, end, summary in _iter_hours(forecast, day, now)
        if start < period_end and end > period_start and criterion.is_known(summary)
    )


def find_condition_intervals(
    criterion: Criterion, forecast: Forecast, day: date, now: datetime
) -> list[tuple[datetime, datetime]]:
    """Return the intervals of `day` after `now` in which `criterion` holds, in the forecast's zone."""
    intervals: list[tuple[datetime, datetime]] = []
    for start, end, summary in _iter_hours(forecast, day, now):
        if criterion.matches(summary):
            intervals.append((intervals.pop()[0] if intervals and intervals[-1][1] == start else start, end))
    return intervals


def _iter_hours(forecast: Forecast, day: date, now: datetime) -> Iterator[tuple[datetime, datetime, WeatherSummary]]:
    for hour in forecast.hours:
        start, end = (moment.astimezone(forecast.zone) for moment in (hour.start, add_elapsed_time(hour.start, HOUR)))
        if start.date() != day or end <= now:
            continue
        if summary := summarize_forecast(forecast, day, TimeSpec(instant=hour.start), now):
            yield start, end, summary
