"""Keeps the record of announced alarms consistent with a clock that jumps.

When the clock is set back, either it was ahead or it is behind. Alarms after the new time are rearmed in both cases.
If the clock then reaches its earlier value again, the record is restored, so that old reminders are not repeated.
"""

import sqlite3
from contextlib import suppress
from datetime import datetime

from carassist.core.errors import CarAssistError
from carassist.ical.series import Series
from carassist.ical.times import to_epoch_seconds
from carassist.storage.calendar.index import build_current_index, write_index
from carassist.storage.database import short_timeout_transaction

MIN_JUMP_SECONDS = 300
GRACE_PERIOD_SECONDS = 3600  # alarms this long before the corrected time are rearmed too
MIN_PLAUSIBLE_YEAR = 2026  # an earlier time comes from a machine whose clock has not been set

_HAS_ALARMS = "(ics LIKE '%BEGIN:VALARM%' OR id IN (SELECT event FROM parts WHERE reminder))"
# The margins cover floating times and alarms that precede their event.
_SELECT_SKIPPED = f"""
    SELECT id, ics FROM events WHERE (indexed_from IS NOT NULL OR id IN (
        SELECT event FROM instances JOIN parts ON parts.id = part
        WHERE ends >= :now - 86400 AND starts <= :latest + 31 * 86400)) AND {_HAS_ALARMS}"""


def adjust_alarms_to_clock(connection: sqlite3.Connection, now: datetime) -> None:
    """Rearm or disarm alarms if `now` contradicts the record. A locked or full database is left for the next call."""
    seconds = to_epoch_seconds(now)
    latest, has_caught_up = connection.execute(
        "SELECT (SELECT max(told_until) FROM events), EXISTS (SELECT 1 FROM events WHERE rewound_from <= ?)", (seconds,)
    ).fetchone()
    was_set_back = latest is not None and latest > seconds + MIN_JUMP_SECONDS and now.year >= MIN_PLAUSIBLE_YEAR
    if not (was_set_back or has_caught_up):
        return
    values = {"now": seconds, "latest": latest, "grace": min(GRACE_PERIOD_SECONDS, latest - seconds)}
    with suppress(CarAssistError), short_timeout_transaction(connection):
        events = connection.execute(
            f"SELECT id, ics FROM events WHERE rewound_from <= :now AND {_HAS_ALARMS}", values
        ).fetchall()
        connection.execute(
            "UPDATE events SET told_until = max(told_until, rewound_from), rewound_from = NULL"
            " WHERE rewound_from <= :now",
            values,
        )
        if was_set_back:
            connection.execute(
                "UPDATE events SET rewound_from = max(told_until, ifnull(rewound_from, 0)), told_until = :now - :grace"
                " WHERE told_until > :now",
                values,
            )
            events += connection.execute(_SELECT_SKIPPED, values).fetchall()
        for event_id, ics in dict(events).items():
            write_index(connection, event_id, build_current_index(Series.from_text(ics), now), now)
