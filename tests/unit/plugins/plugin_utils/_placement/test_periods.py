from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from ansible_collections.nacre.hpc.plugins.module_utils._resources.errors import BadInputError
from ansible_collections.nacre.hpc.plugins.plugin_utils._placement.periods import parse_period


def at(text):
    return int(datetime.fromisoformat(text).timestamp())


NOW = at("2035-01-01 12:00+01:00")
NINE = at("2035-11-08 09:00+01:00")


def period(text, zones=("Europe/Paris",)):
    return parse_period(text, lambda: [ZoneInfo(name) for name in zones], NOW)


@pytest.mark.parametrize(
    "text",
    [
        "2035-11-08 09:00:00",
        "\u20192035-11-08 09:00:00\u2019",
        " 2035-11-08\N{NO-BREAK SPACE} 9:00 ",
        "2035-11-08T09:00",
        "2035/11/08 09:00",
        "8 Nov 2035 09:00",
        "2035-11-08 08:00 UTC",
        "2035-11-08T03:00:00-05:00",
    ],
)
def test_a_start_is_in_the_sites_zone_unless_it_names_another(text):
    assert period(text) == (NINE, None)


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("Saturday 22:00", "2035-01-06 22:00", None),
        (" sat  22h00, SUN 6:00", "2035-01-06 22:00", "2035-01-07 06:00"),
        ("Monday 12:01", "2035-01-01 12:01", None),
        ("Monday 11:59", "2035-01-08 11:59", None),
        ("Fri 19:00, Mon 13:00", "2035-01-05 19:00", "2035-01-08 13:00"),
        ("Sun 24:00, Sun 24:00", "2035-01-08 00:00", "2035-01-15 00:00"),
    ],
)
def test_a_day_of_the_week_is_the_next_one(text, start, end):
    assert period(text) == (at(f"{start}+01:00"), end and at(f"{end}+01:00"))


def test_a_day_of_the_week_keeps_its_clock_time_over_daylight_saving():
    assert period("2035-03-24 22:00, Sunday 06:00")[1] == at("2035-03-25 06:00+02:00")
    with pytest.raises(BadInputError, match="the clocks skip it"):
        period("2035-03-24 22:00, Sunday 02:30")


@pytest.mark.parametrize("text", ["Saturday", "Caturday 22:00", "Saturday 25:00"])
def test_a_day_of_the_week_needs_its_name_and_a_time(text):
    with pytest.raises(BadInputError, match="expected YYYY-MM-DD"):
        period(text)


def test_an_end_follows_a_comma():
    assert period("2035-11-08 09:00:00, 2035-11-08 11:00:00") == (NINE, NINE + 7200)
    assert period("NOW,2035-11-08 09:00") == (NOW, NINE)


def test_a_start_that_has_only_just_passed_is_now():
    assert period("2035-01-01 11:59:30") == (NOW, None)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("2014-11-08 09:00:00", "in the past: it is now 2035-01-01 12:00:00"),
        ("0001-01-01 00:00:00", "in the past"),
        ("9999-12-31 23:59:59", "too far ahead"),
        ("2035-03-25 02:30:00", "does not exist in Europe/Paris.*daylight-saving"),
        ("2035-10-28 02:30:00", r"comes twice.*02:30:00\+02:00 or .*02:30:00\+01:00"),
        ("2035-11-08 09:00, 2035-11-08 09:00", "not after the start"),
        ("2035-11-08", "no time of day"),
        ("2035-02-30 09:00:00", "expected YYYY-MM-DD hh:mm:ss"),
        ("08/11/2035 09:00", "day or the month first; expected YYYY-MM-DD hh:mm:ss"),
        ("tomorrow 9:00", "or a day and time such as Saturday 22:00"),
        ("", "expected YYYY-MM-DD hh:mm:ss"),
    ],
)
def test_an_impossible_or_unclear_date_is_refused_with_the_cause(text, cause):
    with pytest.raises(BadInputError, match=cause):
        period(text)


def test_sites_must_agree_on_what_a_date_means():
    assert period("2035-11-08 09:00", ("Europe/Paris", "Europe/Luxembourg")) == (NINE, None)
    with pytest.raises(BadInputError, match="different time zones"):
        period("2035-11-08 09:00", ("Europe/Paris", "Asia/Tokyo"))
