"""From what was typed to a checked request."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, tzinfo
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

from ...module_utils._resources.condition_parser import parse_condition
from ...module_utils._resources.conditions import Condition
from ...module_utils._resources.errors import BadInputError
from ...module_utils._resources.rules import DataSet
from ...module_utils._resources.units import format_duration
from .._site.model import Description
from .._site.properties import property_names
from .._site.rules import rules_of, zone_of
from .._site.selection import select
from .levels import checked_walltime
from .oar_resources import check_alternatives, parse_resources
from .periods import parse_period, parse_time
from .request import DEFAULT_WALLTIME, Alternative, Request
from .request_document import MAX_ALTERNATIVES, RESOURCE_KEYS, read_alternatives, read_walltime
from .request_fields import Field

VERSION = 1

_NAMES = ("user", "account", "queue", "reservation")
_KEYS = ("version", "where", "alternatives", *RESOURCE_KEYS, "start", "data", *_NAMES)

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Typed:
    """A request as given: the texts of -l, -p and -r, and a structured request, in a file or as plain data.

    `conditions` and `data` add to the structured request's, and the rest replaces what it says.
    """

    resources: Sequence[str] = ()
    conditions: Sequence[str] = ()
    start: str | None = None
    structured: Path | Mapping[str, object] | None = None
    data: Sequence[str] = ()
    user: str | None = None
    account: str | None = None
    queue: str | None = None
    reservation: str | None = None


def read_request(typed: Typed, description: Description, now: int) -> Request:
    """Raises BadInputError, with the place."""
    given = _fields(typed.structured)
    properties = property_names(description)
    alternatives = read_alternatives(given, properties)
    if max(len(typed.resources), len(alternatives)) > MAX_ALTERNATIVES:
        raise BadInputError(f"the request has more than the limit of {MAX_ALTERNATIVES} alternatives")
    check_alternatives(typed.resources)
    alternatives = [parse_resources(text, properties) for text in typed.resources] or alternatives
    if not alternatives:
        raise BadInputError("the request names no resources; expected -l nodes=2, or `resources`, `groups` or `guests`")
    conditions = _all(given.get("where"), typed.conditions, lambda text: parse_condition(text, properties))

    rules = cache(partial(rules_of, description))
    data = _all(given.get("data"), typed.data, lambda name: rules().data([name])[0])

    zones = cache(partial(_zones, description, conditions, alternatives, data))
    period = partial(parse_period, zones=zones, now=now)
    start, end = None, None
    if typed.start is not None:
        start, end = period(typed.start)
    elif "start" in given:
        start, end = given["start"].read(period)
    span = None if start is None or end is None else end - start

    names = {key: getattr(typed, key) or (given[key].read(str) if key in given else None) or None for key in _NAMES}
    timed = tuple(
        replace(each, walltime=_walltime(each.walltime or read_walltime(given), span)) for each in alternatives
    )
    data_sets = tuple(dict.fromkeys(each.name for each in data))
    return Request(timed, tuple(conditions), start, data_sets, within=None, **names)


def read_now(given: object, description: Description) -> int:
    """Take a date or seconds since the epoch."""
    text = str(given).strip()
    if seconds := re.fullmatch(r"([0-9]{9,11})(\.[0-9]*)?", text):
        return int(seconds[1])
    return parse_time(text, partial(_zones, description, (), (), ()))


def _fields(structured: Path | Mapping[str, object] | None) -> dict[str, Field]:
    whole = Field.of_file(structured) if isinstance(structured, Path) else Field.of_data(structured or {})
    version = whole.entries().get("version")
    if version and version.read(str) != str(VERSION):
        raise version.refusal(f"this release reads version {VERSION}")
    return whole.record(_KEYS)


def _all(field: Field | None, texts: Sequence[str], read: Callable[[str], _Value]) -> list[_Value]:
    return [*(item.read(read) for item in (field.items() if field else ())), *map(read, texts)]


def _walltime(stated: int, span: int | None) -> int:
    if span is None:
        return stated or DEFAULT_WALLTIME
    if stated > span:
        lengths = f"{format_duration(stated)} is longer than the {format_duration(span)}"
        raise BadInputError(f"the walltime of {lengths} from the start to the end")
    try:
        return stated or checked_walltime(span)
    except ValueError as error:
        raise BadInputError(f"the end is too long after the start: {error}") from None


def _zones(
    description: Description,
    conditions: Sequence[Condition],
    alternatives: Sequence[Alternative],
    data: Sequence[DataSet],
) -> Collection[tzinfo]:
    """Return the time zones of the sites that the request could land on."""
    zones = {site: zone_of(description, site) for site in description.sites}
    sites: Collection[str] = zones
    if len(set(map(str, zones.values()))) > 1:
        own = [group.condition for each in alternatives for group in each.groups]
        own += [guest.condition for each in alternatives for guest in each.guests]
        distinct = list({condition["text"]: condition for condition in own if condition}.values())
        either = [{"op": "or", "terms": distinct}] if own and all(own) else []
        matches = select(description, [*conditions, *either])
        sites = dict.fromkeys(node.site for node, own in matches if all(each.admits(own) for each in data)) or zones
    return list({str(zones[site]): zones[site] for site in sites}.values()) or [UTC]
