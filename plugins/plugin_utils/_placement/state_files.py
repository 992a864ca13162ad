"""Reading saved state, and keying it to a description's nodes."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ...module_utils._batch.reading import VERSION, Reading
from ...module_utils._managers.state_interface import Booking, NodeLoad, QueueLoad
from ...module_utils._node_check.reasons import PREFIX
from ...module_utils._resources import fields
from ...module_utils._resources.errors import BadInputError, UnknownError
from ...module_utils._resources.user_files import read_limited, unless_dash
from .._site.model import Description
from .batch_systems import BatchNames
from .state import Hold, NodeKey, NodeState, Obstacle, Queue, Reservation, State
from .state_shapes import builder

MAX_BYTES = 256 << 20
#: How long a job that has passed its end is still expected to need.
_OVERRUN = 60
#: In the year 5138. A later time is in milliseconds, or stands for never, and sums with it would be no dates.
_LAST_MOMENT = 10**11
_EXPECTED = "expected what `nacre state --json` prints, or the `state` of nacre.hpc.batch_state_info"
_OBSTACLES: dict[str, Obstacle | None] = {"up": None, "drained": "drained", "down": "down", "unknown": "not known"}
_texts = fields.mapping_of(fields.text, fields.text)


class SilenceError(UnknownError):
    """No batch system answered. `silent` says why, by submit host."""

    def __init__(self, silent: Mapping[str, str]) -> None:
        super().__init__("\n".join(f"{host} gave no state: {why}" for host, why in silent.items()))
        self.silent = silent


@dataclass(frozen=True)
class Survey:
    """The readings of several batch systems. The other two say why, by submit host and by node."""

    readings: tuple[Reading, ...]
    silent: Mapping[str, str] = field(default_factory=dict)
    failed_verification: Mapping[str, str] = field(default_factory=dict)

    def heard(self) -> Survey:
        """Raise `UnknownError` if nothing answered."""
        if not self.readings:
            raise SilenceError(self.silent)
        return self


def _check_version(document: Any) -> None:
    if not isinstance(document, Mapping) or not isinstance(document.get("version"), int):
        raise ValueError(_EXPECTED)
    if document["version"] != VERSION:
        raise ValueError(f"it has format {document['version']}, and this release reads {VERSION}")


def _within_calendar(load: NodeLoad) -> NodeLoad:
    """A job that ends beyond the calendar has no limit."""
    if all((each.end or 0) <= _LAST_MOMENT for each in load.allocations):
        return load
    endless = (replace(each, end=None) if (each.end or 0) > _LAST_MOMENT else each for each in load.allocations)
    return replace(load, allocations=tuple(endless))


def _bookings(reading: Reading) -> tuple[Booking, ...]:
    """Reservations end with the calendar, at the latest."""
    for index, booking in enumerate(reading.reservations):
        if (start := max((booking.start, *booking.repeats))) > _LAST_MOMENT:
            raise fields.FieldError(("reservations", str(index)), f"expected seconds since 1970, but found {start}")
    return tuple(replace(booking, end=min(booking.end, _LAST_MOMENT)) for booking in reading.reservations)


def reading_from_json(document: Any) -> Reading:
    """Raises ValueError."""
    _check_version(document)
    reading: Reading = builder(Reading)(document)
    if reading.time > _LAST_MOMENT:
        raise fields.FieldError(("time",), f"expected seconds since 1970, but found {reading.time}")
    return replace(reading, nodes=tuple(map(_within_calendar, reading.nodes)), reservations=_bookings(reading))


def _survey(document: Any) -> Survey:
    if not isinstance(document, list):
        _check_version(document)
        document = document if "readings" in document else [document]
    if isinstance(document, list):
        return Survey(tuple(fields.list_of(reading_from_json)(document)))
    return Survey(
        tuple(fields.parse_at("readings", fields.list_of(reading_from_json), document["readings"])),
        *(fields.parse_at(key, _texts, document.get(key)) for key in ("silent", "failed_verification")),
    )


def _node(load: NodeLoad, reading: Reading, submit_host: str) -> NodeState:
    failed = load.availability == "drained" and load.reason.startswith(PREFIX)
    holds = tuple(
        Hold(
            each.cores,
            each.memory,
            each.gpus,
            reading.time + _OVERRUN if each.end is not None and each.end <= reading.time else each.end,
            each.reservation,
        )
        for each in load.allocations
    )
    obstacle = "failed verification" if failed else _OBSTACLES[load.availability]
    return NodeState(obstacle, load.reason, holds, load.cores, load.memory, load.gpus, submit_host, load.name)


def _described(names: Iterable[str], keys: Mapping[str, NodeKey]) -> frozenset[NodeKey]:
    return frozenset(keys[name] for name in names if name in keys)


def _queue(load: QueueLoad, submit_host: str, keys: Mapping[str, NodeKey]) -> Queue:
    sets: dict[str, Any] = {
        "nodes": _described(load.nodes, keys),
        "accounts": None if load.accounts is None else frozenset(load.accounts),
        "denied_accounts": frozenset(load.denied_accounts),
    }
    return Queue(submit_host=submit_host, **vars(load) | sets)


def state_of(survey: Survey, description: Description) -> State:
    """Nodes that are not described are left out."""
    if not survey.readings:
        raise BadInputError("the state has no reading of any batch system")
    names = BatchNames(description)
    nodes: dict[NodeKey, NodeState] = {}
    queues: list[Queue] = []
    reservations: list[Reservation] = []
    for reading in survey.readings:
        host, keys = names.match(reading)
        for load in reading.nodes:
            if key := keys.get(load.name):
                if key in nodes:
                    raise BadInputError(f"the state has {key[1]} twice, from {nodes[key].submit_host} and from {host}")
                nodes[key] = _node(load, reading, host)
        queues += [_queue(load, host, keys) for load in reading.queues]
        for each in reading.reservations:
            held, users, accounts = _described(each.nodes, keys), frozenset(each.users), frozenset(each.accounts)
            reservations += [Reservation(each.name, host, held, *period, users, accounts) for period in each.periods()]
    for name, why in survey.failed_verification.items():
        if (key := names.key_of(name)) is not None:
            nodes[key] = replace(nodes.get(key, NodeState()), obstacle="failed verification", reason=why)
    began = min(reading.time for reading in survey.readings)
    return State(began, nodes, tuple(queues), tuple(reservations), dict(survey.silent))


def state_from_json(document: object, description: Description) -> State:
    """Take what `nacre state --json` printed, or the module `batch_state_info`'s `state`, or a list of those."""
    try:
        survey = _survey(document)
    except ValueError as error:
        raise BadInputError(f"bad state: {error}") from None
    return state_of(survey, description)


def read_survey(path: Path) -> Survey:
    """The path `-` is standard input."""
    content = read_limited(unless_dash(path), MAX_BYTES)
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise BadInputError(f"{path}: {_EXPECTED}: {error}") from None
    try:
        return _survey(document)
    except (ValueError, RecursionError) as error:
        raise BadInputError(f"{path}: bad state: {error}") from None


def read_state(path: Path, description: Description) -> State:
    survey = read_survey(path)
    try:
        return state_of(survey, description)
    except BadInputError as error:
        raise BadInputError(f"{path}: {error}") from None
