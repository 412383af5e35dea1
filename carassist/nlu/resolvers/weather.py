"""Resolve the weather.condition, weather.limit and weather.unit spans."""

import re

from text_to_num import alpha2digit

from carassist.domain.weather_terms import Condition, TemperatureLimit, WeatherUnit

# The first match applies. A remedy stands for every condition that calls for it.
_CONDITION_PATTERNS = (
    (r"snow|blizzard|flurr|chains|slush|shovel|white", (Condition.SNOW,)),
    (r"hail", (Condition.HAIL,)),
    (r"storm|thunder|lightning|severe|tornado|hurricane", (Condition.STORMS,)),
    (
        r"r(?:ai|ia)n|umbrella|brolly|wet|shower|drizzl|pour|precip|wiper|damp|sprinkl|waterproof|soak|chuck"
        r"|bucket|drench|spit|wash(?:ed )?out|wellie|flood|heavens|tip(?:ping)? it",
        (Condition.RAIN,),
    ),
    (r"ice cream|air con", (Condition.HOT,)),
    (r"\bic[ey]|frost|fr[eo]+z|slipp|slick|scrap|sleet|zero|treacherous", (Condition.ICE,)),
    (r"fog|mist|haz[ey]", (Condition.FOG,)),
    (r"\bdr(?:y|ie)", (Condition.DRY,)),
    (r"roof|barbecue|picnic|beach|settled", (Condition.FINE,)),
    (r"sun|clear|bright|shades|blue", (Condition.SUNSHINE,)),
    (r"cloud|overcast|gr[ae]y|gloom|dull|dreich", (Condition.CLOUD,)),
    (r"wind|breez|gust|gale|blust|blow", (Condition.WIND,)),
    (r"humid|muggy|sticky", (Condition.HUMID,)),
    (
        r"cold|glove|mitten|scarf|bundle|wrap|rug up|bitter|brass|heating$|(?:warm|big|winter) coat|\bhats?\b",
        (Condition.COLD,),
    ),
    (r"hot|heat|scorch|boiling|swelter|roast", (Condition.HOT,)),
    (r"jacket|coat|boots", (Condition.COOL, Condition.RAIN, Condition.SNOW)),
    (r"cool|chill|sweater|jumper|fleece|hoodie|nippy|parky|layer|warm clothes|dress warm", (Condition.COOL,)),
    (r"warm|mild|shorts|shirt|sandal", (Condition.WARM,)),
    (r"nice|good|fine|pleasant|lovely|decent|\bok|beautiful|fair|alright", (Condition.FINE,)),
    (r"bad|nasty|rough|awful|horrible|terrible|grim|dangerous|miserable", (Condition.BAD,)),
)
_UNIT_PATTERNS = (
    (r"celsius|centigrade|metric|\bc\b", WeatherUnit.CELSIUS),
    (r"fahrenheit|imperial|\bf\b", WeatherUnit.FAHRENHEIT),
    (r"knot", WeatherUnit.KNOTS),
    (r"mile|mph", WeatherUnit.MILES_PER_HOUR),
    (r"kilomet|\bk(?:m|ph)", WeatherUnit.KILOMETRES_PER_HOUR),
    (r"second|m/s", WeatherUnit.METRES_PER_SECOND),
    (r"millimet|\bmm", WeatherUnit.MILLIMETRES),
    (r"centimet|\bcm", WeatherUnit.CENTIMETRES),
    (r"inch", WeatherUnit.INCHES),
)
_NUMBER_PATTERN = re.compile(r"(minus |negative |-)?(\d{1,3})(?!\d)( (?:degrees )?below)?")
_BELOW_PATTERN = re.compile(r"below|under|less|lower|colder|cooler|at most|drop|fall|dip|down")
_INCLUSIVE_PATTERN = re.compile(r"\b(?:hit|reach|to|at least|at most)\b")


def parse_conditions(text: str) -> tuple[Condition, ...]:
    """Return the conditions of which any satisfies `text`: cool weather, rain or snow for "a coat"."""
    return next((values for pattern, values in _CONDITION_PATTERNS if re.search(pattern, text, re.I)), ())


def parse_weather_unit(text: str) -> WeatherUnit | None:
    return next((unit for pattern, unit in _UNIT_PATTERNS if re.search(pattern, text, re.I)), None)


def parse_temperature_limit(text: str) -> TemperatureLimit | None:
    """Resolve "above eighty" or "drop to minus 5 celsius". Return None if `text` has no temperature."""
    text = re.sub(r"\ba hundred", "one hundred", text.lower().replace("\u00b0", " "))
    text = alpha2digit(text, "en", threshold=0)
    is_above, is_inclusive = not _BELOW_PATTERN.search(text), bool(_INCLUSIVE_PATTERN.search(text))
    if "percent" in text or "%" in text:
        return None
    if number := _NUMBER_PATTERN.search(text):
        degrees = -int(number[2]) if number[1] or number[3] else int(number[2])
        return TemperatureLimit(degrees, is_above, is_inclusive, parse_weather_unit(text[number.end(2) :]))
    return TemperatureLimit(0, is_above, is_inclusive, WeatherUnit.CELSIUS) if "freez" in text else None
