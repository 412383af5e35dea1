from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from carassist.core.geo import Point
from carassist.domain.records import Place
from carassist.navigation.opening_hours import OpeningStatus, get_opening_status


def make_london_time(day, hour, month=6):
    return datetime(2027, month, day, hour, tzinfo=ZoneInfo("Europe/London"))


@pytest.mark.parametrize(
    ("hours", "moment", "expected"),
    [
        ("Mo-Fr 09:00-17:00", make_london_time(7, 10), OpeningStatus(True, make_london_time(7, 17))),
        ("Mo-Fr 09:00-17:00", make_london_time(11, 17), OpeningStatus(False, make_london_time(14, 9))),
        ("Mo-Su 18:00-02:00", make_london_time(8, 1), OpeningStatus(True, make_london_time(8, 2))),
        (
            "Mo-Su 09:00-17:00",
            make_london_time(27, 18, 3),
            OpeningStatus(False, make_london_time(28, 9, 3)),
        ),  # daylight saving time starts that night
        (
            "Mo-Su 09:00-17:00; PH off",
            make_london_time(26, 10, 3),
            OpeningStatus(False, make_london_time(27, 9, 3)),
        ),  # Good Friday
        ("24/7", make_london_time(7, 3), OpeningStatus(True, None)),
        ("", make_london_time(7, 10), OpeningStatus(None)),
        ("ring the bell", make_london_time(7, 10), OpeningStatus(None)),
        ('"by appointment"', make_london_time(7, 10), OpeningStatus(None)),
    ],
)
def test_opening_status_is_open_closed_or_unknown(hours, moment, expected):
    assert get_opening_status(Place("Shop", "shop", Point(51.58, -2.99), hours=hours), moment) == expected


@pytest.mark.parametrize(
    ("hours", "point", "utc_time", "expected"),
    [
        ("09:00-17:00; PH off", Point(43.07, -89.4), "2027-12-25T18:00", False),
        ("09:00-17:00; PH off", Point(43.07, -89.4), "2027-12-24T18:00", True),
        ("09:00-17:00; PH -1 day off", Point(43.07, -89.4), "2027-12-24T18:00", False),
        ("Mo-Fr,PH 09:00-17:00", Point(43.07, -89.4), "2027-12-25T18:00", True),
        ("PH 18:00-02:00", Point(43.07, -89.4), "2027-12-26T07:00", True),
        ("09:00-17:00; PH off", Point(51.58, -2.99), "2027-01-01T12:00", False),
        ("09:00-17:00; PH off", Point(51.58, -2.99), "2027-03-29T12:00", False),  # Easter Monday
        ("09:00-17:00; PH off", Point(51.58, -2.99), "2027-12-28T12:00", False),  # a substitute day
        ("09:00-17:00", Point(43.07, -89.4), "2027-06-07T21:30", True),
        ("09:00-17:00", Point(42.33, -83.05), "2027-06-07T21:30", False),
        ("sunrise-sunset", Point(43.07, -89.4), "2027-06-08T00:30", True),
        ("sunrise-sunset", Point(43.07, -89.4), "2027-06-08T02:30", False),
    ],
)
def test_opening_status_uses_holidays_and_timezone_of_place(hours, point, utc_time, expected):
    moment = datetime.fromisoformat(utc_time).replace(tzinfo=UTC)
    assert get_opening_status(Place("Shop", "shop", point, hours=hours), moment).is_open is expected
