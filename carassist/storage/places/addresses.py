"""Parse postal addresses as they are written and spoken, and recognise the locations of online meetings."""

import re

from text_to_num import alpha2digit

from carassist.core.text import normalize_text

_DIRECTIONS = {
    "n": "north", "s": "south", "e": "east", "w": "west",
    "ne": "northeast", "nw": "northwest", "se": "southeast", "sw": "southwest",
}  # fmt: skip
_SUFFIXES = {
    "st": "street", "str": "street", "rd": "road", "ave": "avenue", "av": "avenue", "blvd": "boulevard", "dr": "drive",
    "ln": "lane", "ct": "court", "hwy": "highway", "pkwy": "parkway", "sq": "square", "cir": "circle", "pl": "place",
    "ter": "terrace", "terr": "terrace", "cl": "close", "cres": "crescent", "gdns": "gardens", "gr": "grove",
    "trl": "trail", "aly": "alley", "plz": "plaza", "pde": "parade", "tpke": "turnpike", "expy": "expressway",
    "wy": "way", "xing": "crossing", "hts": "heights", "wlk": "walk", "pk": "park",
}  # fmt: skip
_NAME_ABBREVIATIONS = {"ft": "fort", "pt": "point"}
_UNIT_NOUN = "(?:suite|ste|apartment|apt|unit|flat|room|rm|floor|fl|building|bldg)"
_UNIT = rf"(?:{_UNIT_NOUN} (?:\d\w*|[a-z]\d*)\b|\w+ (?:floor|fl)\b)"
_UNIT_PATTERN = re.compile(rf"^{_UNIT} (?=\d)| {_UNIT}.*")
_HOUSE_PATTERN = re.compile(r"(?:number |no )?(\d+[a-z]?) (\D.*|\d+(?:st|nd|rd|th) .*)")
_NUMBER_RANGE_PATTERN = re.compile(r"^(\d+)\s*[-\u2013]\s*\d+\b")
_ONLINE_PATTERN = re.compile(
    r"\w+://.*|www\..*|\S+\.(?:us|com)/\S*|(?:(?:via|on|by) )?"
    r"(?:zoom|(?:microsoft |ms )?teams|(?:google )?meet|(?:cisco )?webex|skype|facetime|slack|whatsapp|online|virtual"
    r"|remote|video|(?:tele)?phone|telehealth|conference call)(?: (?:meeting|call|video|link|huddle|visit))*",
    re.IGNORECASE,
)


def split_location(location: str) -> list[str]:
    """Return the lines and comma-separated parts of `location`, without those that denote an online meeting."""
    parts = (part.strip() for part in re.split(r"[,;\n]", location))
    return [part for part in parts if part and not _ONLINE_PATTERN.fullmatch(part)]


def parse_street_address(text: str) -> tuple[str, list[str]] | None:
    """Return the house number of `text` and the possible names of its street, longest first, or None.

    "205 S Wolfe St #2 Baltimore" and "two oh five south wolfe street" both give "205" and "south wolfe street".
    """
    line = _NUMBER_RANGE_PATTERN.sub(r"\1", text.strip().partition(",")[0].lstrip("#").partition("#")[0])
    words = _UNIT_PATTERN.sub("", alpha2digit(normalize_text(line), "en", threshold=0))
    words = re.sub(r"(?<=\d) oh (?=\d)", " 0", words)
    words = re.sub(r"^[\d ]+(?= )", lambda digits: digits[0].replace(" ", ""), words)  # "69 27" is 6927
    if not (house := _HOUSE_PATTERN.fullmatch(words)):
        return None
    street = [_DIRECTIONS.get(word) or _NAME_ABBREVIATIONS.get(word, word) for word in house[2].split()]
    names = []
    for index, word in enumerate(street[1:], 1):  # a town and a postcode may follow without a comma
        if (suffix := _SUFFIXES.get(word, word)) in _SUFFIXES.values():
            name = " ".join((*street[:index], suffix))
            names += [name, *(f"{name} {word}" for word in street[index + 1 :][:1] if word in _DIRECTIONS.values())]
    return house[1], names[::-1] or [" ".join(street)]


def has_street_suffix(text: str) -> bool:
    """Return whether `text` is a house number and a name such as "Oak Road", unlike "7 Eleven" or "2 North"."""
    address = parse_street_address(text)
    return address is not None and address[1][-1].split()[-1] in _SUFFIXES.values()
