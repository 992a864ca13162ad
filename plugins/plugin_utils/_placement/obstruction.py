"""Why nothing fits. Each suspect is left out in turn, to see whether the request fits without it."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from itertools import islice

import numpy as np

from ...module_utils._resources.tables import counted
from .cases import Case
from .explanation import steps
from .fits import Effort
from .ground import Ground
from .hierarchy.groups import needs_fine_cells
from .hierarchy.shapes import shape_of
from .hierarchy.shortage import shortage
from .occupancy import has_known_end
from .request import Request
from .scope import QUEUES, Scope
from .search import Search
from .sieves import sifted, worded
from .sizes import bounds_of
from .state import NodeState, Queue

MAX_SUSPECTS = 24
#: For all the trials of one diagnosis.
SOLVER_CALLS = 20
_KINDS = ("policy", "state", "queue", "request")


def hidden_chance(scope: Scope, now: int) -> str | None:
    """Say what the state leaves open, if the request would fit were that to turn out well."""
    ground, state = scope.ground, scope.ground.state
    if state is None:
        return None
    nodes = dict(zip(ground.table.keys, ground.occupancy.nodes, strict=True))
    unread = {key: NodeState() for key, node in nodes.items() if node.obstacle == "not known"}
    endless = {
        key: replace(node, holds=tuple(hold for hold in node.holds if has_known_end(hold, state)))
        for key, node in nodes.items()
        if not all(has_known_end(hold, state) for hold in node.holds)
    }
    silent = "".join(f"; {host}: {reason}" for host, reason in state.silent.items())
    unqueued = frozenset(unread).difference(*(queue.nodes for queue in state.queues))
    queues = (*state.queues, Queue("", "", unqueued)) if state.queues and unqueued else state.queues
    for changed, doubt in (
        (endless, "it fits only after running jobs whose end is not known"),
        (unread and endless | unread, f"it fits only with nodes whose state is not known{silent}"),
    ):
        if changed:
            hopeful = Ground(ground.table, ground.rules, replace(state, nodes=nodes | changed, queues=queues))
            effort = Effort("any")
            if Search(hopeful, scope.request, now, effort).best() or effort.doubt:
                return effort.doubt or doubt
    return None


def blocker_of(search: Search, now: int) -> str:
    scope, request = search.scope, search.scope.request
    effort = Effort("any", solver_calls=SOLVER_CALLS)

    def fits(asked: Request, waived: Collection[str] = ()) -> bool:
        return Search(scope.ground, asked, now, effort, waived).best() is not None

    cases = [search.widest(number) for number in range(len(request.alternatives))]
    if all(scope.latest(case.walltime) < scope.since for case in cases):
        return f"the walltime does not lie within the reservation {request.reservation}"
    count = len(scope.ground.table)
    funnels = [sieves for case in cases for sieves in case.sieves()[0]]
    # A rule that applies only to some sizes is in no funnel.
    rules = dict.fromkeys(worded(each) for each in search.met if each.rule.hard)
    for what in islice(rules, MAX_SUSPECTS):
        if fits(request, [what]):
            return f"{what} stands in the way"
    if request.start is not None and fits(replace(request, start=None)):
        return "running jobs, reservations or rules keep the nodes from being free at that start"
    if scope.queues and fits(request, [QUEUES]):
        refusals = dict.fromkeys(f"{each.queues} {each.refusal}" for each in search.outcomes if each.refusal)
        return f"no queue takes it: {'; '.join(refusals) or 'none has enough of the nodes that suit'}"
    suspects = {sieve.what: (sieve, own) for own in funnels for sieve in reversed(own) if not sieve.keeps.all()}
    waivable = (pair for pair in suspects.values() if pair[0].kind in _KINDS)
    ordered = sorted(waivable, key=lambda pair: (pair[0].keeps.any(), _KINDS.index(pair[0].kind)))
    for sieve, own in ordered[:MAX_SUSPECTS]:
        if sieve.what not in rules and fits(request, [sieve.what]):
            left = int(sifted(own, count).sum())
            if not left:
                return f"{sieve.what} leaves no node"
            nested = len(cases) == 1 and any(len(group.steps) > 1 for group in cases[0].alternative.groups)
            return f"{sieve.what} leaves only {counted(left, 'node')}" + (f": {_shortage(cases[0])}" if nested else "")
    for own in funnels if len(cases) == 1 else ():
        for step in steps(own, count):
            if not step.left:
                return f"{step.what} leaves no node"
    if len(cases) == 1:
        return _shortage(cases[0])
    return "; ".join(f"alternative {case.number + 1}: {_shortage(case)}" for case in cases[:MAX_SUSPECTS])


def _shortage(case: Case) -> str:
    """Say what there is too little of, where no one condition or rule is to blame."""
    ground, groups = case.scope.ground, case.alternative.groups
    candidates = [sifted(own, len(ground.table)) for own in case.sieves()[0]]
    usable = np.logical_or.reduce(candidates)
    nouns = ("node", "core", "MiB", "GPU")
    amounts = [int(usable.sum()), *case.pool.total[:, usable].sum(axis=1).tolist()]
    for span, there, noun in zip(bounds_of(case.alternative), amounts, nouns, strict=True):
        if span.least > there:
            return f"it needs {counted(span.least, noun)}, and what suits it has only {there:,}"
    if not groups:
        return case.scope.effort.proof or "the guests cannot be arranged on the nodes that suit them"
    cells = ground.cells(needs_fine_cells(groups))
    total = cells.share_out(case.pool.total)
    for number, (group, nodes) in enumerate(zip(groups, candidates, strict=True), 1):
        if words := shortage(group, shape_of(group, nodes, cells, total), total):
            return f"for group {number}, {words}" if len(groups) > 1 else words
    if len(groups) > 1:
        return "each group has nodes enough, but they cannot all be placed at once"
    return "no one limit, rule or condition is to blame, but several together"
