"""What the cores are doing now, what they did in the last week, and what is promised of them."""

from __future__ import annotations

import contextlib
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate

from markupsafe import Markup

from ...module_utils._resources.documents import DamagedError, NewerFormatError, read_document, understanding
from .._history import History
from .._placement.state import State
from .charts import Series, bar_chart, line_chart
from .clock import DAY, HOUR, Clock
from .machines import BUSY, IDLE, Machine

#: A moment, the cores in use, and all cores.
Sample = tuple[int, int, int]

_FILE = "usage.json"
_KEPT, _AHEAD = 7 * DAY, 2 * DAY
_MAX_BARS = 16
_USES = {"jobs": "busy", "guests": "guest", "reserved": "reserved", "idle": "idle", "out of service": "drained"}


def cores_by_use(machines: Sequence[Machine], state: State) -> dict[str, Counter[str]]:
    """For each cluster. A job on a drained node still counts as one."""
    reserved = {key for each in state.reservations if each.start <= state.time < each.end for key in each.nodes}
    uses: dict[str, Counter[str]] = defaultdict(Counter)
    for machine in machines:
        for allocation in machine.allocations:
            uses[machine.group]["jobs" if machine.guest_of(allocation) is None else "guests"] += allocation.cores
        in_service = machine.batch_state in (BUSY, IDLE)
        rest = "out of service" if not in_service else "reserved" if machine.key in reserved else "idle"
        uses[machine.group][rest] += machine.cores - machine.used_cores
    return {group: counts for group, counts in uses.items() if counts.total()}


def sample_of(machines: Sequence[Machine], state: State) -> Sample:
    return state.time, sum(each.used_cores for each in machines), sum(each.cores for each in machines)


def read_samples(history: History, now: int) -> list[Sample]:
    """A damaged file loses only the curve."""
    path = history.directory / _FILE
    with contextlib.suppress(FileNotFoundError):
        try:
            with understanding(path):
                samples = [(int(time), int(used), int(total)) for time, used, total in read_document(path)["samples"]]
        except NewerFormatError:
            raise
        except DamagedError:
            return []
        return sorted(sample for sample in samples if now - _KEPT <= sample[0] <= now and sample[2])
    return []


def keep_sample(history: History, sample: Sample) -> None:
    history.write(_FILE, {"samples": [*read_samples(history, sample[0]), sample]})


def cluster_chart(uses: dict[str, Counter[str]]) -> Markup:
    if len(uses) > _MAX_BARS:
        largest = set(sorted(uses, key=lambda group: -uses[group].total())[: _MAX_BARS - 1])
        rest = sum((counts for group, counts in uses.items() if group not in largest), Counter[str]())
        uses = {group: uses[group] for group in uses if group in largest} | {f"{len(uses) - len(largest)} others": rest}
    bars = [
        Series(use, [100 * counts[use] / counts.total() for counts in uses.values()], colour)
        for use, colour in _USES.items()
    ]
    return bar_chart("Cores now", list(uses), bars, "%", stacked=True)


def promised(machines: Sequence[Machine], state: State, moments: Sequence[int]) -> tuple[list[int], list[int]]:
    """Count, for each moment, the cores of jobs that have not reached their limit, and those of reserved nodes."""
    ending: Counter[float] = Counter()
    for machine in machines:
        for each in machine.allocations:
            ending[float("inf") if each.end is None else max(each.end, state.time + 1)] += each.cores
    ends = sorted(ending)
    ended = [0, *accumulate(ending[end] for end in ends)]
    cores = {machine.key: machine.cores for machine in machines}
    reserved = (
        {key for each in state.reservations if each.start <= moment < each.end for key in each.nodes}
        for moment in moments
    )
    return (
        [ended[-1] - ended[bisect_right(ends, moment)] for moment in moments],
        [sum(cores.get(key, 0) for key in keys) for keys in reserved],
    )


def time_chart(machines: Sequence[Machine], state: State, samples: Sequence[Sample], clock: Clock) -> Markup:
    now = sample_of(machines, state)
    past = [(time, 100 * used / total) for time, used, total in [*(s for s in samples if s[0] < state.time), now]]
    moments = range(state.time, state.time + _AHEAD + 1, HOUR // 2)
    jobs, reserved = (
        [(moment, 100 * count / now[2]) for moment, count in zip(moments, counts, strict=True)]
        for counts in promised(machines, state, moments)
    )
    lines = [
        Series("in use", past, "busy", filled=True),
        Series("jobs, to their limits", jobs, "busy", dashed=True),
        Series("reserved", reserved, "reserved", filled=True),
    ]
    step = 24 if moments[-1] - past[0][0] > 4 * DAY else 12
    ticks: dict[float, str] = {
        moment: "12:00" if local.hour else f"{local:%a} {local.day}"
        for moment, local in clock.hours(past[0][0], moments[-1])
        if not local.hour % step
    }
    return line_chart("Cores over time", lines, ticks, "%", height=150)
