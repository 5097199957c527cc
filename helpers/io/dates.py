"""Dates and times as people write them, in the names of files and in the cells of a route."""

import os
import re
from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta
from itertools import takewhile
from pathlib import PurePath

from helpers.errors import InputError

Times = list[datetime | None]

# In English, German, French and Spanish, in full or cut to three letters.
_MONTHS = (
    "jan(uary|uar|vier|v)?|ene(ro)?", "feb(ruary|ruar|rero)?|f[ée]v(rier|r)?", "mar(ch|s|zo)?|märz?|mrz",
    "apr(il)?|avr(il)?|abr(il)?", "mayo?|mai", "jun[ei]?o?|juin", "jul[yi]?o?|juil(let)?",
    "aug(ust)?|ao[uû]t|ago(sto)?", "sep(tember|tembre|tiembre|t)?", "o[ck]t(ober|obre|ubre)?",
    "nov(ember|embre|iembre)?", "de[cz](ember)?|déc(embre)?|dic(iembre)?",
)  # fmt: skip
MONTH_NAME = rf"(?<![a-z])(?:{'|'.join(_MONTHS)})(?![a-z])"

_YEAR = r"(?P<year>(?:19[7-9]|20\d)\d)"
_MONTH = rf"(?P<month>{MONTH_NAME})"
_GAP = r"(?:st|nd|rd|th)?[-._/, ]{0,2}"
_MARK, _SAME_MARK = r"(?P<mark>[-._/]|\. )", r"(?P=mark)"
_SIX_DIGITS = r"(?P<first>\d\d)(?P<second>\d\d)(?P<last>\d\d)"
_NO_SHORT_COUNT = r"(?!\d_|\d\d_\d_)"  # In pump_1_2_2000 the numbers are no date.

_FORMS = (
    (rf"(?<!\d\d-\d\d-){_YEAR}-(?P<month>\d\d?)-(?P<day>\d\d?)",),
    (
        rf"{_YEAR}(?P<mark>[-._/ ])(?P<month>\d\d?){_SAME_MARK}(?P<day>\d\d?)",
        rf"{_YEAR}年(?P<month>\d\d?)月(?P<day>\d\d?)日?",
        rf"{_YEAR}(?P<month>0[1-9]|1[0-2])(?P<day>[0-3]\d)",
        rf"{_YEAR}{_GAP}{_MONTH}{_GAP}(?P<day>\d\d?)",
        rf"(?<!\d[-.]){_MONTH}{_GAP}(?P<day>\d\d?){_GAP}{_YEAR}",
        rf"(?P<day>\d\d?){_GAP}{_MONTH}{_GAP}{_YEAR}",
        rf"{_NO_SHORT_COUNT}(?P<first>\d\d?){_MARK}(?P<second>\d\d?){_SAME_MARK}{_YEAR}",
        rf"(?P<first>[0-3]\d)(?P<second>[0-3]\d){_YEAR}",
    ),
    (
        rf"{_MONTH}(?P<mark>[-._/ ])(?P<day>\d\d?),?{_SAME_MARK}(?P<year>\d\d)",
        rf"(?P<first>\d\d?)(?P<mark>[-._/ ]?){_MONTH}{_SAME_MARK}(?P<last>\d\d)",
        rf"{_NO_SHORT_COUNT}(?P<first>\d\d?){_MARK}(?P<second>\d\d?){_SAME_MARK}(?P<last>\d\d)",
        rf"{_SIX_DIGITS}(?=[_T ]\d\d-\d\d-\d\d)",
    ),
    (rf"{_MONTH}{_GAP}{_YEAR}", rf"{_YEAR}{_GAP}{_MONTH}", rf"(?P<month>0[1-9]|1[0-2])[-./]{_YEAR}"),
    (r"(?P<unix>1[4-9]\d{8})(?:\d{3})?", _SIX_DIGITS),
)
"""The ways to write a date, in ranks, the plainest rank first. What the groups `first`, `second` and `last` hold
depends on the order of day, month and year."""

_CLOCK = (
    r"(?:(?:[-_.,/T ]{0,3}| at )(?P<hour>\d\d|\d(?=[:.h]| ?[ap]m))"
    r"(?:[-:._h]?(?P<minute>\d\d)(?:[-:._m]?(?P<sec>\d\d))?|(?=h| ?[ap]m))(?:[ _]?(?P<half>[ap])m)?)?"
)
_PATTERNS = [[re.compile(rf"(?<!\d){form}{_CLOCK}(?!\d)", re.IGNORECASE) for form in rank] for rank in _FORMS]

_ORDERS = ("day month year", "month day year", "year month day")
_UNLIKELY_AGE = timedelta(days=3652)
"""A reading of two-digit years is dropped if it starts the set ten years earlier than another does."""
_LEAST_BARE_DATES = 3
"""Six digits in a row are taken for a date only in a set with so many different ones, all of them valid dates."""


def times_in_names(names: Sequence[str | os.PathLike[str]]) -> Times:
    """The date and time in each file's name, or None where it has none.

    The order of day, month and year is settled from the whole set: one name with 31-01-2026 settles 01-02-2026 too.
    Between dots, the day is taken to come before the month wherever it can.

    Args:
        names: File names or paths. Folders count too, except those that hold all of the files.

    Raises:
        InputError: The set can be read in more than one order.

    Example:
        >>> [str(time) for time in times_in_names(["pump_01.02.26.csv", "pump_2026-Jan-31_1015.csv", "spare.csv"])]
        ['2026-02-01 00:00:00', '2026-01-31 10:15:00', 'None']
    """
    return times_in(own_parts(names))


def own_parts(names: Sequence[str | os.PathLike[str]]) -> list[str]:
    """Each path without the folders that all of them share."""
    paths = [PurePath(name) for name in names]
    levels = zip(*(path.parent.parts for path in paths), strict=False)
    shared = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))
    return ["/".join(path.parts[shared:]) for path in paths]


def times_in(texts: Sequence[str]) -> Times:
    """The time in each text, provided that only one order of day, month and year fits them all."""
    first, *others = possible_times(texts)
    for text, one, other in zip(texts, first, others[0] if others else first, strict=True):
        if one != other:
            raise InputError(
                f"The date in {text!r} may be {one:%d %B %Y} or {other:%d %B %Y}, and no other date settles it. "
                "Put the year first, as in 2026-03-05."
            )
    return first


def possible_times(texts: Sequence[str]) -> list[Times]:
    """Every different reading of the set, each with a time or None for each text. There is always at least one."""
    found = _without_bare_numbers([_find(text) for text in texts])
    readings = {order: [match and _day(match, order) for match in found] for order in _ORDERS}
    most = max(sum(map(bool, days)) for days in readings.values())
    readings = {order: days for order, days in readings.items() if sum(map(bool, days)) == most}
    undecided = [match for match in found if match and "first" in match.groupdict()]
    if "day month year" in readings and all(match.groupdict().get("mark") in (".", ". ") for match in undecided):
        readings.pop("month day year", None)
    distinct = list({tuple(days): days for days in readings.values()}.values())
    return [_with_clocks(days, found) for days in _likely(distinct)]


def _find(text: str) -> re.Match[str] | None:
    """The first date in a text among those of the plainest rank."""
    for rank in _PATTERNS:
        if matches := [match for pattern in rank if (match := pattern.search(text))]:
            return min(matches, key=lambda match: match.start())
    return None


def _without_bare_numbers(found: list[re.Match[str] | None]) -> list[re.Match[str] | None]:
    """Drop the forms that counters and times of day share with dates, unless one order makes dates of them all."""
    doubtful = [match for match in found if match and {"second", "last"} <= set(match.groupdict())]
    bare = {match.group("first", "second", "last") for match in doubtful if "mark" not in match.groupdict()}
    all_valid = any(all(_day(match, order) for match in doubtful) for order in _ORDERS)
    if all_valid and not 0 < len(bare) < _LEAST_BARE_DATES:
        return found
    dropped = {id(match) for match in doubtful if not all_valid or "mark" not in match.groupdict()}
    return [None if id(match) in dropped else match for match in found]


def _day(match: re.Match[str], order: str) -> datetime | None:
    """The day that a match names if its numbers are in that `order`, or None if there is no such day."""
    parts = match.groupdict()
    if "unix" in parts:
        return datetime.fromtimestamp(int(parts["unix"]), UTC).replace(tzinfo=None)
    unplaced = [parts[group] for group in ("first", "second", "last") if group in parts]
    parts |= dict(zip([field for field in order.split() if field not in parts], unplaced, strict=False))
    month = parts["month"]
    if not month.isdigit():
        month = next(str(i) for i, name in enumerate(_MONTHS, 1) if re.fullmatch(name, month, re.IGNORECASE))
    year = "%Y" if len(parts["year"]) == 4 else "%y"
    try:
        return datetime.strptime(f"{parts['year']} {month} {parts.get('day', 1)}", f"{year} %m %d")
    except ValueError:
        return None


def _likely(readings: list[Times]) -> list[Times]:
    """Leave out the readings in which a day was taken for a year: they lie in the future, or far in the past."""
    if len(readings) == 1:
        return readings
    next_year = datetime.now().year + 1
    readings = [days for days in readings if max(filter(None, days)).year <= next_year] or readings
    starts = [min(filter(None, days)) for days in readings]
    lengths = [max(filter(None, days)) - start for days, start in zip(readings, starts, strict=True)]
    recent = [i for i, start in enumerate(starts) if max(starts) - start < _UNLIKELY_AGE]
    # Days that are taken for years stretch a few days over a few years.
    a_year = timedelta(days=366)
    return [readings[i] for i in recent if lengths[i] - min(lengths[j] for j in recent) < a_year]


def _with_clocks(days: Times, found: list[re.Match[str] | None]) -> Times:
    """Add the time of day that follows each date. If one of them is impossible, they are counters and no times."""
    times: Times = []
    for day, match in zip(days, found, strict=True):
        if day is None or match is None or match["hour"] is None:
            times.append(day)
            continue
        hour, minute, second = (int(match[group] or 0) for group in ("hour", "minute", "sec"))
        if match["half"]:
            hour = hour % 12 + (12 if match["half"].lower() == "p" else 0)
        if hour > 23 or minute > 59 or second > 59:
            return days
        times.append(datetime.combine(day, time(hour, minute, second)))
    return times
