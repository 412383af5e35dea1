"""Infer regional conventions from the driver's time zone."""

import os
import re
from datetime import tzinfo
from zoneinfo import ZoneInfo

_US_TIMEZONE_PATTERN = re.compile(
    r"US/.*|Pacific/Honolulu|America/(New_York|Chicago|Denver|Los_Angeles|Phoenix|Detroit|Boise|Menominee|Anchorage"
    r"|Adak|Juneau|Sitka|Metlakatla|Nome|Yakutat|Indianapolis|Louisville|(Indiana|Kentucky|North_Dakota)/.*)"
)


def is_us_timezone(timezone: tzinfo | None) -> bool:
    """Return whether `timezone` is an IANA zone of the United States."""
    return bool(_US_TIMEZONE_PATTERN.fullmatch(str(timezone)))


def uses_american_conventions(timezone: tzinfo | None) -> bool:
    """Return whether American vocabulary and month-first dates apply: in US zones and in every `America/` zone."""
    return is_us_timezone(timezone) or str(timezone).startswith("America/")


def uses_imperial_units(timezone: ZoneInfo) -> bool:
    """Return whether units default to imperial.

    A geographic `timezone` decides, because en_US is a common locale worldwide. The locale decides for UTC and `Etc/`.
    """
    key = timezone.key or ""
    if "/" in key and not key.startswith("Etc/"):
        return is_us_timezone(timezone)
    return "_US" in (os.environ.get("LC_ALL") or os.environ.get("LC_MEASUREMENT") or os.environ.get("LANG", ""))
