"""Fuzzy search for places by a transcribed name or address."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice

from text_to_num import alpha2digit

from carassist.core.geo import Point
from carassist.core.text import NAME_MATCH_THRESHOLD, compute_name_similarity, normalize_text, tokenize_name
from carassist.domain.records import Place
from carassist.storage.places import terms as terms
from carassist.storage.places.categories import find_place_type
from carassist.storage.places.name_precedence import SITE_RADIUS_METRES, is_named_after
from carassist.storage.places.terms import Listing, abbreviate_name, tokenize_place_name

ScoredListing = tuple[float, Listing]
SearchFunction = Callable[[Iterable[str], Point, float], Iterator[Listing]]  # (terms, origin, radius in metres)

_GOOD_MATCH_SCORE = 0.9  # a local match with this score skips the looser strategies
_INEXACT_MATCH_FACTOR = 0.97  # multiplies the score of a match on a reinterpreted query
_DERIVED_NAME_PENALTY = 0.05  # just above NAME_TIE_MARGIN
_MAX_CANDIDATES = 25  # scored per set of terms
_MIN_CANDIDATES = 10  # even for limit=1, because the nearest match may be the place's car park
_MAX_DISTANT_CANDIDATES = 5
_MAX_QUERY_WORDS = 12
LOCAL_RADIUS_METRES = 40_000  # fuzzy matching radius: a country has a near-homophone of any name
_DISTANCE_PENALTY = 0.13  # ranks a local "Luigi's Pizza" above an exact "Luigi's" in another county
_QUALIFIER_RADIUS_METRES = 3000  # range of a qualifier such as "in Maindee" or "on High Street"
_STREET_RADIUS_METRES = 10_000  # from the street's centre
_HOUSE_NUMBER_RANGE = 60  # numbers searched above and below a missing house number
_ADDRESS_PATTERN = re.compile(r"(?:number )?(\d+ ?[a-z]?) (\D.*|\d+(?:st|nd|rd|th) .*)")
_NUMBERED_STREET_PATTERN = re.compile(
    r"\b\d{1,3}(?= (?:street|st|avenue|ave|road|rd|place|drive|dr|lane|ln|court|ct)\b)"
)
_COMPASS_POINTS = {"n": "north", "s": "south", "e": "east", "w": "west"}
_COMPASS_POINTS |= {a + b: _COMPASS_POINTS[a] + _COMPASS_POINTS[b] for a in "ns" for b in "ew"}
_COMPASS_LETTERS = {word: letters for letters, word in _COMPASS_POINTS.items()}


class NameSearch:
    """Scores the listings that `search` returns around `near` against a query."""

    def __init__(
        self, search: SearchFunction, near: Point, limit: int, local_radius_metres: float = LOCAL_RADIUS_METRES
    ) -> None:
        self._search = search
        self._near = near
        self._limit = max(limit, _MIN_CANDIDATES)
        self._local_radius_metres = local_radius_metres

    def find_matches(self, query: str) -> list[ScoredListing]:
        """Return (score, listing) pairs for `query`, unordered and possibly with duplicates.

        Strategies run from strictest to loosest, until a local match reaches the strategy's stop score.
        """
        if not 0 < len(tokenize_place_name(query)) <= _MAX_QUERY_WORDS:
            return []
        matches: list[ScoredListing] = []
        strategies = (
            (self._match_literal, 1.0),
            (self._match_phonetic, _INEXACT_MATCH_FACTOR),
            (self._match_with_place_type, _GOOD_MATCH_SCORE),
            (self._match_with_location, _GOOD_MATCH_SCORE),
            (self._match_phonetic_edits, _GOOD_MATCH_SCORE),
            (self._match_distant, _GOOD_MATCH_SCORE),
        )
        has_good_local_match = False
        for strategy, stop_score in strategies:
            matches += [match for match in strategy(query) if match[0] >= NAME_MATCH_THRESHOLD]
            best_local_score = max((score for score, listing in matches if not self._is_distant(listing)), default=0)
            has_good_local_match = best_local_score >= _GOOD_MATCH_SCORE
            if best_local_score >= stop_score:
                break
        penalties = (
            _DERIVED_NAME_PENALTY * _has_derived_name(match, matches)
            + _DISTANCE_PENALTY * (has_good_local_match and self._is_distant(match[1]))
            for match in matches
        )
        return [
            (max(NAME_MATCH_THRESHOLD, score - penalty), listing)
            for (score, listing), penalty in zip(matches, penalties, strict=True)
        ]

    def find_addresses(self, address: str) -> list[ScoredListing]:
        """Return the local listings at `address`, a house number and a street, or else those of similar streets."""
        words = tokenize_place_name(address)
        if len(words) > _MAX_QUERY_WORDS:
            return []
        listings = self._search([terms.make_full_name_term(words)], self._near, self._local_radius_metres)
        houses = (listing for listing in listings if tokenize_place_name(listing.house_address) == words)
        return [(1.0, house) for house in islice(houses, _MAX_CANDIDATES)] or self._match_address(address)

    def _is_distant(self, listing: Listing) -> bool:
        place = listing.place
        is_prominent = listing.label is not None or place.category in ("city", "town")
        return not is_prominent and self._near.distance_to(place.point) > self._local_radius_metres

    def _match_literal(self, query: str) -> list[ScoredListing]:
        spellings = _list_spellings(query)
        matches = [match for spelling in spellings for match in self._match_spelling(spelling)]
        if any(score == 1 and not self._is_distant(listing) for score, listing in matches):
            return matches
        return matches + [match for spelling in spellings for match in self._match_address(spelling)]

    def _match_spelling(self, query: str) -> list[ScoredListing]:
        words = tokenize_place_name(query)
        full_matches = self._score_candidates(query, [terms.make_full_name_term(words)], self._limit, math.inf)
        # A partial match matters only if it is nearer than the full match, or on the same site.
        radius_metres = (
            self._near.distance_to(full_matches[0][1].place.point) + SITE_RADIUS_METRES if full_matches else math.inf
        )
        return full_matches + self._score_candidates(
            query, [_make_partial_name_term(words)], self._limit, min(radius_metres, self._local_radius_metres)
        )

    def _match_phonetic(self, query: str) -> list[ScoredListing]:
        words = tokenize_place_name(query)
        longest = sorted(words, key=len)[-3:]
        pairs = set(terms.make_word_pair_terms([word for word in words if word in longest]))
        phonetic_terms = {terms.make_phonetic_term(words), terms.make_phonetic_term(tokenize_name(query))}
        return self._score_candidates(query, phonetic_terms) + self._score_candidates(query, pairs)

    def _match_phonetic_edits(self, query: str) -> list[ScoredListing]:
        words = tokenize_place_name(query)
        phonetic_term = terms.make_phonetic_term(words)
        matches = self._score_candidates(query, terms.make_confusable_terms(phonetic_term))
        matches += self._score_candidates(query, terms.make_single_edit_terms(phonetic_term))
        for word in sorted(words, key=len)[-2:]:
            matches += self._score_candidates(query, [terms.make_phonetic_term([word])])
        return matches

    def _match_distant(self, query: str) -> list[ScoredListing]:
        return self._score_candidates(
            query, [_make_partial_name_term(tokenize_place_name(query))], _MAX_DISTANT_CANDIDATES, math.inf
        )

    def _match_address(self, query: str) -> list[ScoredListing]:
        if not (house := _ADDRESS_PATTERN.fullmatch(normalize_text(query))):
            return []
        matches = []
        for score, street in self.find_matches(house[2]):
            if street.place.category == terms.STREET:
                matches.append(self._locate_house(house[1], street, score))
        return matches

    def _locate_house(self, number: str, street: Listing, score: float) -> ScoredListing:
        """Return house `number` on `street`, else the street positioned at the closest house number."""
        name, street_centre = street.place.name, street.place.point

        def search_houses(*numbers: object) -> Iterator[Listing]:
            addresses = [terms.make_full_name_term(tokenize_place_name(f"{number} {name}")) for number in numbers]
            return self._search(addresses, street_centre, _STREET_RADIUS_METRES)

        if house := next(search_houses(number), None):
            return score, house
        target_number = _parse_leading_number(number)
        neighbours = search_houses(
            *range(max(1, target_number - _HOUSE_NUMBER_RANGE), target_number + _HOUSE_NUMBER_RANGE)
        )
        closest = min(
            neighbours,
            key=lambda listing: abs(_parse_leading_number(listing.house_address) - target_number),
            default=street,
        )
        return score * _GOOD_MATCH_SCORE, Listing(replace(street.place, point=closest.place.point))

    def _match_with_place_type(self, query: str) -> list[ScoredListing]:
        """Match a name followed by a place type, such as "Shell gas station"."""
        place_type = find_place_type(query)
        if not place_type or place_type.is_full_match:
            return []
        name_matches = self._match_spelling(place_type.unmatched_text) + self._match_phonetic(place_type.unmatched_text)
        type_terms = place_type.terms | set(map(terms.make_category_term, place_type.name_suffix_categories))
        return [
            (score * _INEXACT_MATCH_FACTOR, listing)
            for score, listing in name_matches
            if score >= _GOOD_MATCH_SCORE and type_terms & terms.compute_index_terms(listing)
        ]

    def _match_with_location(self, query: str) -> list[ScoredListing]:
        """Match a name with a location qualifier: "Costa on High Street", "Maple Dental, 96 Maple Avenue"."""
        parts = re.split(r",| (?:in|on|at|near|by) ", query.lower(), maxsplit=1)
        if len(parts) < 2:
            return []
        areas = self.find_matches(parts[1].split(",")[0])
        if not areas:  # an event location may end in a town or postcode that is not in the map
            return (
                [(score * _GOOD_MATCH_SCORE, listing) for score, listing in self.find_matches(parts[0])]
                if "," in query
                else []
            )
        area = max(areas, key=lambda match: match[0])[1].place
        area_matches = NameSearch(self._search, area.point, self._limit).find_matches(parts[0])
        area_matches = [
            match for match in area_matches if match[0] >= _GOOD_MATCH_SCORE and _is_in_area(match[1].place, area)
        ]
        area_matches.sort(
            key=lambda match: (match[1].place.street != area.name, match[1].place.point.distance_to(area.point))
        )
        return [(score * _INEXACT_MATCH_FACTOR, listing) for score, listing in area_matches[:1]]

    def _score_candidates(
        self, query: str, search_terms: Iterable[str], limit: int = _MAX_CANDIDATES, radius_metres: float = 0
    ) -> list[ScoredListing]:
        candidates = self._search(search_terms, self._near, radius_metres or self._local_radius_metres)
        return [(_score_listing(query, listing), listing) for listing in islice(candidates, limit)]


def _make_partial_name_term(words: tuple[str, ...]) -> str:
    return terms.make_word_term(words[0]) if len(words) == 1 else terms.make_phonetic_term(words)


def _score_listing(query: str, listing: Listing) -> float:
    query_words = tokenize_place_name(query)
    if (
        query_words in map(tokenize_place_name, [*listing.names, listing.house_address])
        or query_words == tokenize_place_name(listing.place.brand)[: len(query_words)]
    ):
        return 1.0
    names = set(map(abbreviate_name, listing.names))
    if abbreviate_name(query) == normalize_text(query):  # "streat" is not abbreviated, so compare with full forms too
        names.update(map(normalize_text, listing.names))
    score = max((compute_name_similarity(abbreviate_name(query), name) for name in names), default=0.0)
    name_words = tokenize_place_name(listing.place.name)
    is_part_of_street = listing.place.category == terms.STREET and len(query_words) < len(name_words)
    return score - _DERIVED_NAME_PENALTY * is_part_of_street


def _has_derived_name(match: ScoredListing, matches: list[ScoredListing]) -> bool:
    return any(score >= match[0] and is_named_after(match[1].place, other.place) for score, other in matches)


def extract_house_number(query: str) -> str:
    """Return the leading house number of `query`, or "" if it has none."""
    house = _ADDRESS_PATTERN.fullmatch(_list_number_spellings(query)[-1])
    return house[1] if house else ""


def _parse_leading_number(address: str) -> int:
    return int(re.findall(r"\d{1,9}", address + " 0")[0])


def _list_spellings(query: str) -> list[str]:
    spellings = _list_number_spellings(query)
    return list(dict.fromkeys(spellings + [variant for text in spellings for variant in _list_street_variants(text)]))


def _list_number_spellings(query: str) -> list[str]:
    """Return normalized `query` and its variants with numbers in digits: "four twenty" gives "4 20" and "420"."""
    digits = alpha2digit(normalize_text(query), "en", threshold=0)
    joined = re.sub(r"(?<=\d) (?=\d+\b)", "", digits)
    return list(dict.fromkeys([normalize_text(query), digits, joined]))


def _list_street_variants(query: str) -> list[str]:
    """Return `query` with its compass points in full and abbreviated, and with "6 avenue" as "6th avenue"."""
    words = _NUMBERED_STREET_PATTERN.sub(lambda match: _format_ordinal(int(match[0])), query).split()
    if len(words) < 2:
        return []
    variants = (" ".join(forms.get(word, word) for word in words) for forms in (_COMPASS_POINTS, _COMPASS_LETTERS))
    return [variant for variant in variants if variant != query]


def _format_ordinal(number: int) -> str:
    return f"{number}{'th' if 11 <= number % 100 <= 13 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def _is_in_area(place: Place, area: Place) -> bool:
    return place.point.distance_to(area.point) <= _QUALIFIER_RADIUS_METRES
