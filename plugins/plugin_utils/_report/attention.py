"""What needs somebody today, gravest first. An excused machine raises nothing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, timedelta
from typing import Literal

from ...module_utils._resources.tables import counted
from ...module_utils._resources.units import format_duration
from .._drift.model import EXCUSED, FAILED, FIXED, HARDWARE, UNREACHABLE, Finding, Run
from .clock import DAY, HOUR, Clock
from .machines import DOWN, DRAINED, UNKNOWN, Fleet, Machine, fold

Level = Literal["urgent", "warning", "notice"]
_LEVELS = ("urgent", "warning", "notice")
_SOON_EXPIRED = timedelta(days=7)


@dataclass(frozen=True)
class Line:
    """`names` are folded."""

    names: str
    text: str


@dataclass(frozen=True)
class Concern:
    """`section` is where the page says more."""

    level: Level
    title: str
    lines: tuple[Line, ...] = ()
    section: str = "nodes"


def concerns(
    fleet: Fleet, run: Run | None, overdue: Collection[str], silent: Mapping[str, str], clock: Clock, max_age: int
) -> list[Concern]:
    machines = [machine for machine in fleet.machines if machine.drift_state != EXCUSED]
    found = [
        *_of_sources(run, silent, clock, max_age),
        *(_of_overdue(fleet, overdue, max_age) if run and clock.age(run.ended) <= max_age else ()),
        *_of_machines(machines, clock),
        *(_of_findings(_unexcused(run, fleet), clock) if run else ()),
        *_of_batch_systems(fleet, machines, clock),
    ]
    return sorted(found, key=lambda concern: _LEVELS.index(concern.level))


def _alike(level: Level, one: str, many: str, reasons: Iterable[tuple[Machine, str]]) -> Iterator[Concern]:
    names = defaultdict(list)
    for machine, reason in reasons:
        names[reason].append(machine.name)
    if names:
        lines = (Line(fold(names[reason]), reason) for reason in sorted(names, key=lambda each: -len(names[each])))
        yield Concern(level, counted(sum(map(len, names.values())), one, many), tuple(lines))


def _of_sources(run: Run | None, silent: Mapping[str, str], clock: Clock, max_age: int) -> Iterator[Concern]:
    if run is None:
        advice = Line("", "Run `nacre drift`, or give --history the directory that has the runs.")
        yield Concern("warning", "No drift run is stored", (advice,), "drift")
    elif clock.age(run.ended) > max_age:
        limit = Line("", f"One is expected every {format_duration(max_age)}. What follows may be out of date.")
        yield Concern("urgent", f"The last drift run is {clock.span(run.ended)} old", (limit,), "drift")
    if silent:
        title = counted(len(silent), "batch system") + " gave no answer"
        yield Concern("urgent", title, tuple(Line(*entry) for entry in silent.items()), "usage")
    if run and run.warnings:
        yield Concern("notice", "The drift run gave warnings", tuple(Line("", text) for text in run.warnings), "drift")


def _of_overdue(fleet: Fleet, overdue: Collection[str], max_age: int) -> Iterator[Concern]:
    machines = (fleet.machines[fleet.places[name]] for name in overdue)
    why = f"left out of the runs of the last {format_duration(max_age)}, or checked only with --tags"
    old = ((machine, why) for machine in machines if machine.drift_state != EXCUSED)
    yield from _alike("urgent", "host is overdue for a drift run", "hosts are overdue for a drift run", old)


def _of_machines(machines: Sequence[Machine], clock: Clock) -> Iterator[Concern]:
    judged = [(machine, machine.drift) for machine in machines if machine.drift]
    lost = [(machine, f"since {clock.at(host.since)}") for machine, host in judged if host.state == UNREACHABLE]
    yield from _alike("urgent", "host is unreachable", "hosts are unreachable", lost)

    # The scheduler misses an unreachable node too, which is no second piece of news.
    loads = [(each, each.batch) for each in machines if each.batch and each.drift_state != UNREACHABLE]
    down = [(machine, load.reason) for machine, load in loads if machine.batch_state == DOWN]
    yield from _alike("urgent", "node is down", "nodes are down", down)
    failed = [(machine, host.reason) for machine, host in judged if host.state == FAILED]
    yield from _alike("urgent", "host could not be checked", "hosts could not be checked", failed)
    drained = [(machine, load.reason) for machine, load in loads if machine.batch_state == DRAINED]
    yield from _alike("warning", "node is drained", "nodes are drained", drained)
    if judged:
        unseen = ((machine, "") for machine in machines if not machine.drift)
        yield from _alike("notice", "host was in no drift run", "hosts were in no drift run", unseen)


def _unexcused(run: Run, fleet: Fleet) -> list[Finding]:
    excused = {name for name, place in fleet.places.items() if fleet.machines[place].drift_state == EXCUSED}
    findings = (replace(each, hosts=tuple(set(each.hosts) - excused)) for each in run.findings)
    return [finding for finding in findings if finding.hosts]


def _of_findings(seen: Sequence[Finding], clock: Clock) -> Iterator[Concern]:
    def concern(level: Level, one: str, many: str, findings: Sequence[Finding]) -> Iterator[Concern]:
        if findings:
            lines = tuple(Line(fold(finding.hosts), finding.summary) for finding in findings)
            yield Concern(level, counted(len(findings), one, many), lines, "drift")

    hardware = [finding for finding in seen if finding.open and finding.kind == HARDWARE]
    others = [finding for finding in seen if finding.open and finding.kind != HARDWARE]
    new, old = ([finding for finding in others if finding.news == news] for news in (True, False))
    yield from concern("urgent", "hardware mismatch", "hardware mismatches", hardware)
    yield from concern("warning", "new finding", "new findings", new)
    yield from concern("notice", "older finding is still open", "older findings are still open", old)

    horizon = clock.local(clock.now).astimezone(UTC).date() + _SOON_EXPIRED
    ending = tuple(
        Line(fold(finding.hosts), f"{finding.summary}, until {finding.acknowledgement.until}")
        for finding in seen
        if finding.acknowledgement and finding.acknowledgement.until <= horizon and finding.age != FIXED
    )
    if ending:
        title = counted(len(ending), "acknowledgement ends", "acknowledgements end") + " within a week"
        yield Concern("notice", title, ending, "drift")


def _of_batch_systems(fleet: Fleet, machines: Sequence[Machine], clock: Clock) -> Iterator[Concern]:
    if fleet.state is None:
        return
    if clock.age(fleet.state.time) > HOUR:
        yield Concern("warning", f"The batch systems' state is {clock.span(fleet.state.time)} old", section="usage")

    out = {machine.key: machine.name for machine in machines if machine.batch_state in (DOWN, DRAINED)}
    short = {
        each.name: Line(fold(out[key] for key in each.nodes & out.keys()), f"{each.name}, from {clock.at(each.start)}")
        for each in fleet.state.reservations
        if clock.now < each.start <= clock.now + DAY and not each.nodes.isdisjoint(out)
    }
    if short:
        title = counted(len(short), "coming reservation has", "coming reservations have") + " nodes out of service"
        yield Concern("warning", title, tuple(short.values()), "schedule")

    stuck = tuple(
        Line(queue.submit_host, f"{queue.name}, with {counted(queue.waiting_jobs, 'job')}")
        for queue in fleet.state.queues
        if queue.waiting_jobs and not queue.open
    )
    if stuck:
        yield Concern("warning", "Work waits in " + counted(len(stuck), "closed queue"), stuck, "usage")

    heard = {load.submit_host for load in fleet.state.nodes.values()}
    missing = (
        (machine, host)
        for machine in machines
        if machine.node and machine.node.cluster and machine.batch_state == UNKNOWN
        if (host := machine.node.document.get("batch", {}).get("submit_host")) in heard
    )
    unknown = ((machine, f"{host} does not report their state") for machine, host in missing)
    yield from _alike("notice", "node has no known batch state", "nodes have no known batch state", unknown)
    if fleet.undescribed:
        count = sum(map(len, fleet.undescribed.values()))
        lines = tuple(Line(fold(names), f"reported by {host}") for host, names in fleet.undescribed.items())
        yield Concern("notice", counted(count, "node is", "nodes are") + " not in the description", lines)
