import pytest

from carassist.storage.places.addresses import has_street_suffix, parse_street_address, split_location


@pytest.mark.parametrize(
    ("text", "number", "street"),
    [
        ("48 N Elm St, Suite 2, Dayton, OH 45402", "48", "north elm street"),
        ("48 N. Elm St. #2", "48", "north elm street"),
        ("Flat 3 12b Castle Cres", "12b", "castle crescent"),
        ("12-14 Quay Rd 2nd Floor", "12", "quay road"),
        ("9 St. Anne Pl Dayton OH 45402", "9", "st anne place"),
        ("700 K St NW Washington", "700", "k street northwest"),
        ("350 5th Ave", "350", "5th avenue"),
        ("four oh two east fern lane apartment six", "402", "east fern lane"),
        ("twelve fifteen broadway", "1215", "broadway"),
        ("three hundred and six mill street", "306", "mill street"),
    ],
)
def test_parse_street_address_returns_number_and_street(text, number, street):
    parsed_number, streets = parse_street_address(text)
    assert (parsed_number, streets[0]) == (number, street)


@pytest.mark.parametrize("text", ["Room 4", "7 Eleven", "Mill Street", "", "42", "2 North"])
def test_has_street_suffix_is_false_without_house_and_street(text):
    assert not has_street_suffix(text)


def test_split_location_omits_online_meetings():
    assert split_location("Zoom; https://example.com/j/1\nTeams meeting, Zoom Photo Lab") == ["Zoom Photo Lab"]
