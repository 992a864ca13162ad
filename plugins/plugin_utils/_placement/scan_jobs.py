"""From a replica plan to a virtual cluster: one guest on each chosen node, with cores by its share."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ...module_utils._resources.errors import RefusedError, UnknownError
from ...module_utils._resources.tables import counted
from ...module_utils._resources.units import MIB, format_size
from ...module_utils._shell.layers import MAX_GUESTS
from .answer import Answer
from .cases import Case
from .cluster_jobs import Sizing, place_cluster
from .fits import Effort
from .model import Model
from .pools import Pool, node_span, refusal
from .replicas.hardware import core_speed
from .replicas.planning import Plan
from .request import Alternative, Demand, Guest, Request
from .scans import Scan, group_name
from .scope import Scope, UnreadError
from .sieves import sifted
from .sizes import UNBOUNDED, Span
from .state import NodeKey, Queue, State
from .table import CORES, MEMORY

_MAX_CORES = 255  # of one guest, in hvsh

_Cores = dict[NodeKey, int]


class Limits(NamedTuple):
    """The exact number of guests, and the cores of the largest. None leaves it to the plan."""

    guests: int | None = None
    cores: int | None = None


class Choice(NamedTuple):
    answer: Answer
    options: dict[str, Any]
    plan: Plan


def place_scan(model: Model, request: Request, state: State, sizing: Sizing, scan: Scan, limits: Limits) -> Choice:
    """Try each queue with its free cores, and with all. The scan that is modelled to end first wins."""
    walltime = request.alternatives[0].walltime
    memory = sizing.settings.job_memory(sizing.memory)
    smallest = Alternative((), walltime, (Guest(group_name(0), Demand(1, memory)),))
    request = replace(request, alternatives=(smallest,))
    try:
        scope = Scope(model.ground(state), request, state.time, Effort(), ())
    except UnreadError as error:
        raise UnknownError(str(error)) from None
    placer = _Placer(model, scope, state, sizing, scan, limits)
    queues = [queue for queue in scope.queues if not refusal(queue, request.account, walltime)]
    offers = [(queue, room) for queue in queues for room in placer.rooms(queue)]
    near = [offer for offer in offers if any(map(scan.held.get, offer[1]))]
    errors: list[RefusedError | UnknownError] = []
    for tier in (near, [offer for offer in offers if offer not in near]):
        choices = []
        for queue, room in tier:
            try:
                choices.append(placer.choice(queue, room))
            except (RefusedError, UnknownError) as error:
                errors.append(error)
        if choices:
            return min(choices, key=_rank)
    if not errors:
        place_cluster(model, request, state, sizing)  # words why not even one guest fits
    raise errors[0] if errors else RefusedError("never: no queue has a node for a guest")


def _rank(choice: Choice) -> tuple[bool, float]:
    answer, seconds = choice.answer, choice.plan.seconds or 0
    return seconds > answer.walltime, (answer.start or 0) + answer.backlog + seconds


@dataclass(frozen=True)
class _Placer:
    model: Model
    scope: Scope
    state: State
    sizing: Sizing
    scan: Scan
    limits: Limits

    def rooms(self, queue: Queue) -> Iterator[_Cores]:
        """Yield the cores that each node of the queue could give to a guest: in all, and now if that is less."""
        scope, occupancy = self.scope, self.scope.ground.occupancy
        case = Case(scope, 0, self._pool(queue), (), UNBOUNDED)
        usable = sifted(case.sieves()[0][0], len(occupancy.table))
        shut = [each.nodes for each in case.closures() if each.opening(scope.since, case.walltime) > scope.since]
        free = occupancy.free(occupancy.epoch(scope.since)) * ~np.logical_or.reduce([~usable, *shut])
        before: _Cores = {}
        for amounts in map(case.pool.capped, (occupancy.total, free)):
            rows = (usable & (amounts[CORES] > 0) & (amounts[MEMORY] >= self._memory)).nonzero()[0]
            most = self.limits.cores or _MAX_CORES
            room = {occupancy.table.keys[row]: min(int(amounts[CORES, row]), most) for row in rows}
            if room and room != before:
                yield (before := room)

    def choice(self, queue: Queue, room: _Cores) -> Choice:
        """A rule may depend on the size, so the nodes that it forbids are known only once there is a plan."""
        while True:
            cores = self._sized(queue, self._chosen(queue, room))
            allowed = self._allowed(queue, cores)
            if cores.keys() <= allowed or allowed.isdisjoint(room):
                break
            room = {key: count for key, count in room.items() if key in allowed}
        request = self.scope.request
        guests = tuple(self._guest(index, key, count) for index, (key, count) in enumerate(cores.items()))
        request = replace(request, alternatives=(replace(request.alternatives[0], guests=guests),), queue=queue.name)
        answer, options = place_cluster(self.model, request, self.state, self.sizing)
        # Their names must not depend on which guests happen to be equal, since they cannot change.
        shared = {"count": 1, "nodes": 1, "memory": format_size(self.sizing.memory)}
        seats = answer.guests
        options["groups"] = [
            {"name": guest.name, "cores": guest.demand.cores, "hosts": [seats[guest.name].batch_name], **shared}
            for guest in guests
        ]
        return Choice(answer, options, self.scan.planned(cores)[0])

    @property
    def _memory(self) -> int:
        return math.ceil(self.sizing.settings.job_memory(self.sizing.memory) / MIB)

    def _pool(self, queue: Queue) -> Pool:
        return self.scope.ground.pool((queue,))

    def _chosen(self, queue: Queue, room: _Cores) -> _Cores:
        """Take the nodes that hold the most, and after them the roomiest."""
        held, span = self.scan.held, node_span(queue)
        usual = sum(bool(held[key]) for key in room) or min(self.sizing.count, len(room))
        count = self.limits.guests or int(min(max(usual, span.least), span.most, MAX_GUESTS))
        if count > len(room):
            there = f"the queue {queue.name} has only {counted(len(room), 'node')} for them"
            raise RefusedError(f"never: each of the {count} guests needs a node of its own, and {there}")
        return {key: room[key] for key in sorted(room, key=lambda key: (-held[key], -room[key]))[:count]}

    def _sized(self, queue: Queue, room: _Cores) -> _Cores:
        """Give cores in proportion to the work, as many as the tightest node allows."""
        table, shares = self.scope.ground.table, self.scan.planned(room)[1]
        speeds = {key: core_speed(self.model.description.nodes[table.rows[key]]) for key in room}
        work = {key: shares[key].bytes / speeds[key] if key in shares else 0 for key in room}
        scale = min((room[key] / each for key, each in work.items() if each), default=0)
        least = self.limits.guests or node_span(queue).least
        kept = sorted(room, key=lambda key: -work[key])[: max(least, sum(map(bool, work.values())))]
        return {key: max(1, math.ceil(round(work[key] * scale, 6))) for key in sorted(kept, key=table.rows.__getitem__)}

    def _allowed(self, queue: Queue, cores: Mapping[NodeKey, int]) -> set[NodeKey]:
        ground, count = self.scope.ground, len(cores)
        size = tuple(Span(amount, amount) for amount in (count, sum(cores.values()), count * self._memory, 0))
        bindings = ground.rulebook.certain(replace(self.scope.work(0), guests=count), size, self._pool(queue))
        flags = [each.admitted(ground.table) for each in bindings]
        return {key for row, key in enumerate(ground.table.keys) if all(each[row] for each in flags)}

    def _guest(self, index: int, key: NodeKey, cores: int) -> Guest:
        table = self.scope.ground.table
        node = table.properties[table.rows[key]]
        terms = [
            {"op": "=", "property": name, "values": [node[name]], "text": f"{name} = '{node[name]}'"}
            for name in ("site", "host")
        ]
        return Guest(group_name(index), Demand(cores), {"op": "and", "terms": terms, "text": terms[1]["text"]})
