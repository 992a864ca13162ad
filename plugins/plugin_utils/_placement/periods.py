"""Reading when a request is to start and end. Moments are seconds since the epoch."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable
from datetime import UTC, datetime, time, timedelta, tzinfo

from ...module_utils._resources.errors import BadInputError
from .._site.dates import parse_absolute
from .._site.weekly_hours import parse_weekly_time

#: Gives the time zones that a date without an offset could be meant in.
Zones = Callable[[], Collection[tzinfo]]

_QUOTES = "'\"\u2018\u2019\u201c\u201d\u201e"
_YEARS = range(1971, 9000)
# A date that `date` has just printed is already past when it is read.
_GRACE = 60


def parse_period(text: str, zones: Zones, now: int) -> tuple[int, int | None]:
    """Read oarsub's -r: `START[, END]`."""
    first, comma, last = text.strip().strip(_QUOTES).partition(",")
    start = now if first.strip().lower() == "now" else _parse_after(first, zones, now)
    if start < now - _GRACE:
        present = datetime.fromtimestamp(now, next(iter(zones()))).isoformat(" ")
        raise BadInputError(f"the start {first.strip()} is in the past: it is now {present}")
    start = max(start, now)
    end = _parse_after(last, zones, start) if comma else None
    if end is not None and end <= start:
        raise BadInputError(f"the end {last.strip()} is not after the start")
    return start, end


def parse_time(text: str, zones: Zones, other_forms: str = "") -> int:
    typed = " ".join(text.split())
    found = parse_absolute(typed) if len(typed) < 100 else None
    if not isinstance(found, datetime):
        problem = "has no time of day" if found else "is no date of the calendar"
        if re.match(r"[0-9]{1,2}[-/.][0-9]{1,2}[-/.]", typed):
            problem = "could have the day or the month first"
        raise BadInputError(f"{typed[:60]!r} {problem}; expected YYYY-MM-DD hh:mm:ss{other_forms}")
    if found.year not in _YEARS:
        raise BadInputError(f"{typed} is {'in the past' if found.year < _YEARS.start else 'too far ahead'}")
    if found.tzinfo:
        return int(found.timestamp())
    return _agreed(_in_zone(found, zone) for zone in zones())


def _parse_after(text: str, zones: Zones, after: int) -> int:
    """Also take a day of the week with a time, which means the next one."""
    weekly = parse_weekly_time(" ".join(text.split()))
    if weekly is None:
        return parse_time(text, zones, ", or a day and time such as Saturday 22:00")
    return _agreed(_in_zone(_next_clock(weekly, datetime.fromtimestamp(after, zone)), zone) for zone in zones())


def _next_clock(weekly: int, after: datetime) -> datetime:
    clock = datetime.combine(after.date(), time()) + timedelta(days=-after.weekday(), seconds=weekly)
    return clock if clock > after.replace(tzinfo=None) else clock + timedelta(weeks=1)


def _agreed(moments: Iterable[datetime]) -> int:
    readings = sorted({moment.isoformat(" ") for moment in moments})
    if len(readings) > 1:
        raise BadInputError(f"the sites are in different time zones; choose a site, or write {' or '.join(readings)}")
    return int(datetime.fromisoformat(readings[0]).timestamp())


def _in_zone(clock: datetime, zone: tzinfo) -> datetime:
    first, second = clock.replace(tzinfo=zone), clock.replace(tzinfo=zone, fold=1)
    if first.astimezone(UTC).astimezone(zone).replace(tzinfo=None) != clock:
        raise BadInputError(f"{clock} does not exist in {zone}: the clocks skip it for daylight-saving time")
    if first.utcoffset() != second.utcoffset():
        choices = f"{first.isoformat(' ')} or {second.isoformat(' ')}"
        raise BadInputError(f"{clock} comes twice in {zone}, as daylight-saving time ends; write {choices}")
    return first
