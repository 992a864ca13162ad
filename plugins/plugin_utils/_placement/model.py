"""The placement model: prepared once for a description, then asked any number of times."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime

from ...module_utils._resources.tables import counted
from ...module_utils._resources.units import MIB
from .._site.model import Description
from .._site.rules import rules_of, zone_of
from .answer import Answer, Explanation, PlacedGroup, Share, Status
from .cases import Placement
from .explanation import explained
from .fits import Effort, Take
from .ground import Ground
from .obstruction import blocker_of, hidden_chance
from .request import Request
from .scope import UnreadError
from .search import Search
from .state import State
from .table import NodeTable


class Model:
    def __init__(self, description: Description) -> None:
        self.description = description
        self._table, self._rules = NodeTable(description), rules_of(description)
        self._zones = {site: zone_of(description, site) for site in description.sites}
        namesakes = Counter(node.name for node in description.nodes)
        self._names = [
            (node.site, node.name, node.name if namesakes[node.name] == 1 else f"{node.name}.{node.site}", node.cluster)
            for node in description.nodes
        ]
        self._ground: Ground | None = None

    def ground(self, state: State | None) -> Ground:
        if self._ground is None or self._ground.state is not state:
            self._ground = Ground(self._table, self._rules, state)
        return self._ground

    def place(self, request: Request, state: State | None = None, *, now: int, explain: bool = False) -> Answer:
        """Without a state, every node is free. `now` is in seconds since the epoch; the model reads no clock.

        What is worked out from a state is kept for as long as the very same object is passed.
        """
        try:
            search = Search(self.ground(state), request, now, Effort())
        except UnreadError as error:
            return Answer("unknown", str(error), request.alternatives[0].walltime)
        placement = search.best()
        answer = self._placed(placement, now) if placement else self._refused(search, now, explain)
        if explain:
            return replace(answer, explanation=explained(search, placement, answer))
        return answer

    def _refused(self, search: Search, now: int, explain: bool) -> Answer:
        scope = search.scope
        walltime, zone = scope.request.alternatives[0].walltime, next(iter(self._zones.values()), UTC)
        if doubt := scope.effort.doubt or hidden_chance(scope, now):
            return Answer("unknown", doubt, walltime, zone=zone)
        blocker = blocker_of(search, now)
        if not explain:
            return Answer("never", blocker, walltime, zone=zone)
        from .nearest import nearest_request

        explanation = Explanation(blocker=blocker, nearest=nearest_request(scope, now, zone))
        return Answer("never", blocker, walltime, explanation=explanation, zone=zone)

    def _placed(self, placement: Placement, now: int) -> Answer:
        case, start, fit, _ = placement
        groups = [PlacedGroup(self._shares(placement, take)) for take in fit.takes]
        zone = self._zones[groups[0].shares[0].site]
        when = f" from {datetime.fromtimestamp(start, zone).isoformat(' ')}" if start > now else ""
        reason = f"fits on {counted(len(fit.nodes), 'node')}{when}"
        if case.scope.effort.doubt:
            reason += f"; there may be a better answer, since {case.scope.effort.doubt}"
        if (state := case.scope.ground.state) and state.silent:
            reason += f"; {', '.join(state.silent)} did not answer, so those nodes were left out"
        status: Status = "later" if start > now else "now"
        backlog = case.pool.backlog(fit.nodes)
        return Answer(status, reason, case.walltime, start, case.number, tuple(groups), zone=zone, backlog=backlog)

    def _shares(self, placement: Placement, take: Take) -> tuple[Share, ...]:
        case, rows = placement.case, take.rows.tolist()
        guests: dict[int, tuple[str, ...]] = {}
        for guest, host in zip(case.alternative.guests, placement.fit.hosts, strict=True):
            guests[host] = (*guests.get(host, ()), guest.name)
        queues = case.pool.queues_of(take.rows)
        states, named, shares = case.scope.ground.occupancy.nodes, case.scope.request.queue, []
        for row, queue, cores, memory, gpus in zip(rows, queues, *take.amounts.tolist(), strict=True):
            state = states[row]
            batch = ((queue or state).submit_host, state.batch_name, queue.name if queue else named)
            shares.append(Share._make((*self._names[row], cores, gpus, memory * MIB, *batch, guests.get(row, ()))))
        return tuple(shares)
