"""Unusual rules, durations and encodings."""

from datetime import datetime

import pytest

from carassist.ical.reader import parse_calendar
from carassist.ical.series import Series
from tests.support.store import make_ics, make_vevent


def parse_event(*lines):
    calendar = parse_calendar(make_ics(make_vevent("Choir", *lines)), "test.ics")
    return Series.from_text(calendar.events["Choir"]), calendar.warnings


@pytest.mark.parametrize(
    ("start", "lines", "expected"),
    [
        ("0601", ["RRULE:FREQ=WEEKLY;UNTIL=99991231T235959Z"], "06-01 06-08 06-15 06-22"),
        ("0601", ["RRULE:FREQ=MONTHLY;UNTIL=99991231"], "06-01 07-01 08-01 09-01"),
        ("0601", ["RRULE:FREQ=MONTHLY;BYDAY=1TU,FR;COUNT=3"], "06-01 06-04 06-11"),
        ("0601", ["RRULE:FREQ=DAILY", "EXRULE:FREQ=WEEKLY;BYDAY=WE,TH"], "06-01 06-04 06-05 06-06"),
        ("0131", ["RRULE:RSCALE=GREGORIAN;FREQ=MONTHLY;SKIP=BACKWARD"], "01-31 02-28 03-31 04-30"),
        ("0130", ["RRULE:RSCALE=GREGORIAN;FREQ=MONTHLY;SKIP=FORWARD;COUNT=3"], "01-30 03-01 03-30"),
        ("0228", ["RRULE:RSCALE=GREGORIAN;FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=29;SKIP=BACKWARD"], "02-28 02-29"),
    ],
)
def test_series_expands_unusual_rule(start, lines, expected):
    series, warnings = parse_event(f"2027{start}T100000", *lines)
    starts, _ = series.find_local_starts(datetime(2027, 1, 1), datetime(2028, 12, 31))
    assert (" ".join(f"{start:%m-%d}" for start in starts[:4]), warnings) == (expected, [])


@pytest.mark.parametrize(("rule", "name"), [("BYEASTER=0", "BYEASTER"), ("BYMONTHDAY=1,31;SKIP=FORWARD", "SKIP")])
def test_parser_names_unsupported_rule_part(rule, name):
    assert (
        f"Ignored {name} in the repeat rule of the event 'Choir'"
        in parse_event("20270601T100000", f"RRULE:FREQ=MONTHLY;{rule}")[1][0]
    )


@pytest.mark.parametrize(
    ("line", "expected", "warning_count"),
    [
        ("DURATION:PT1D", "22:00 1 day, 0:00:00", 0),
        ("DTEND;TZID=America/Chicago:20270608T010000", "22:00 3:00:00", 1),
        ("DTEND;TZID=America/Chicago:20270608T210000", "21:00 1:00:00", 1),
        ("DTEND;TZID=America/Los_Angeles:20270608T210000", "22:00 1:00:00", 0),
    ],
)
def test_series_reads_unusual_end(line, expected, warning_count):
    series, warnings = parse_event("20270608T220000", line)
    start, duration = series.get_span(series.master)
    assert (f"{start.local_time:%H:%M} {duration}", len(warnings)) == (expected, warning_count)


@pytest.mark.parametrize(
    ("title", "encoding"),
    [
        ("Réunion à Genève", "cp1252"),
        ("Mañana, Søren", "cp1252"),
        ("Müller Straße “5 €”", "cp1252"),
        ("Zubař Dvořák", "cp1250"),
        ("Café ☕", "utf-16"),
        ("Café ☕", "utf-16-le"),
    ],
)
def test_parser_decodes_legacy_encoding(title, encoding):
    (text,) = parse_calendar(
        make_ics(make_vevent(title, uid="a")).decode().encode(encoding), "test.ics"
    ).events.values()
    assert f"SUMMARY:{title}\n" in text
