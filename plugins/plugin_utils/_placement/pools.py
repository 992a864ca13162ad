"""Where one job can go: the nodes of a queue, or of several together, with their limits."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ...module_utils._resources.tables import counted
from ...module_utils._resources.units import MIB, format_duration
from .arrays import Flags, Ints
from .occupancy import Occupancy
from .sizes import Span
from .state import Queue
from .table import CORES, MAX_AMOUNT, MEMORY

_ANY = Span(1)
#: Some 300 years, which keeps a start within the calendar.
_LONGEST_BACKLOG = 10**10


def refusal(queue: Queue, account: str | None, walltime: int) -> str | None:
    if not queue.open:
        return "is closed"
    if not queue.admits(account):
        return f"does not admit the account {account}"
    if queue.max_walltime is not None and walltime > queue.max_walltime:
        return f"allows a walltime of at most {format_duration(queue.max_walltime)}"
    return None


def limits(queue: Queue) -> list[str]:
    """Word a queue's limits on size."""
    memory = queue.max_memory_per_node
    return [
        *([f"at least {queue.min_nodes} nodes"] if queue.min_nodes > 1 else []),
        *([] if queue.max_nodes is None else [f"at most {counted(queue.max_nodes, 'node')}"]),
        *([] if queue.max_cores_per_node is None else [f"at most {counted(queue.max_cores_per_node, 'core')} a node"]),
        *([] if memory is None else [f"at most {memory // MIB} MiB a node"]),
    ]


def node_span(queue: Queue) -> Span:
    return Span(max(queue.min_nodes, 1), math.inf if queue.max_nodes is None else queue.max_nodes)


def _strictness(queue: Queue) -> tuple[float, ...]:
    per_node = (-(limit or math.inf) for limit in (queue.max_cores_per_node, queue.max_memory_per_node))
    return *per_node, -node_span(queue).most, queue.min_nodes, -len(queue.nodes), not queue.default


class Pool:
    """Without queues, it is every node. A node of several queues counts for the one with the loosest limits."""

    def __init__(self, occupancy: Occupancy, queues: Sequence[Queue]) -> None:
        self.name = " + ".join(queue.name for queue in queues)
        self.parts: dict[Queue, Flags] = {}
        self.nodes = np.full(len(occupancy.table), not queues)
        ceiling = np.full_like(occupancy.total, MAX_AMOUNT)
        for queue in sorted(queues, key=_strictness):
            if (own := occupancy.queues[queue] & ~self.nodes).any():
                self.parts[queue] = own
                self.nodes |= own
            if queue.max_cores_per_node is not None:
                ceiling[CORES, own] = min(queue.max_cores_per_node, MAX_AMOUNT)
            if queue.max_memory_per_node is not None:
                ceiling[MEMORY, own] = min(queue.max_memory_per_node // MIB, MAX_AMOUNT)
        self._ceiling = ceiling if (ceiling < occupancy.total).any() else None
        #: A whole node has all its cores, but only the memory that its queue hands out.
        self.total = occupancy.total.copy()
        self.total[MEMORY] = self.capped(self.total)[MEMORY]
        #: A placement has none of these nodes, or a number within the span.
        self.quotas = [(own, node_span(queue)) for queue, own in self.parts.items() if node_span(queue) != _ANY]
        self._cores = {queue: max(int(self.total[CORES, occupancy.queues[queue]].sum()), 1) for queue in self.parts}

    def capped(self, free: Ints) -> Ints:
        return free if self._ceiling is None else np.minimum(free, self._ceiling)

    def admits(self, nodes: Ints) -> bool:
        if not self.quotas:
            return True
        counts = ((np.count_nonzero(own[nodes]), span) for own, span in self.quotas)
        return all(not count or span.least <= count <= span.most for count, span in counts)

    def could_admit(self, nodes: Span) -> bool:
        spans = [span for span in map(node_span, self.parts) if span.least <= nodes.most]
        return sum(span.most for span in spans) >= nodes.least

    def queues_of(self, nodes: Ints) -> list[Queue | None]:
        queues: list[Queue | None] = [None] * len(nodes)
        for queue, own in self.parts.items():
            for place in own[nodes].nonzero()[0].tolist():
                queues[place] = queue
        return queues

    def backlog(self, nodes: Ints) -> int:
        """Return the seconds that the waiting jobs would keep all of a queue busy, for the worst one of these nodes."""
        waiting = (queue for queue, own in self.parts.items() if queue.waiting_core_seconds and own[nodes].any())
        seconds = max((-(-queue.waiting_core_seconds // self._cores[queue]) for queue in waiting), default=0)
        return min(seconds, _LONGEST_BACKLOG)
