from datetime import UTC
from zoneinfo import ZoneInfo

import pytest

from carassist.config.region import is_us_timezone, uses_american_conventions


@pytest.mark.parametrize(
    ("timezone", "is_us", "is_american"),
    [
        (ZoneInfo("America/Indiana/Knox"), True, True),
        (ZoneInfo("Pacific/Honolulu"), True, True),
        (ZoneInfo("America/Toronto"), False, True),
        (ZoneInfo("Europe/London"), False, False),
        (UTC, False, False),
        (None, False, False),
    ],
)
def test_region_follows_timezone(timezone, is_us, is_american):
    assert (is_us_timezone(timezone), uses_american_conventions(timezone)) == (is_us, is_american)
