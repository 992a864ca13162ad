"""Where and when a job may run, by the user's conditions, its data, its reservation and the site's hard rules."""

from __future__ import annotations

import dataclasses
import time
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from .._managers.hostlists import fold
from .._managers.interface import Confinement
from .._resources.accounts import user_name
from .._resources.conditions import Properties, compile_condition
from .._resources.errors import BadInputError, RefusedError
from .._resources.hours import closing, earliest_start, zone_named
from .._resources.rules import DataSet, Rule, Work
from .._resources.suggestions import hint
from .._resources.units import format_duration
from .session import Session
from .spec import Spec

if TYPE_CHECKING:
    from .._managers.state_interface import Booking

#: Schedulers take a while to start a job, so one that just fills its hours may end this much after them.
_GRACE = 120


class _Filter(NamedTuple):
    what: str
    admitted: set[str]


class Errand(NamedTuple):
    """What a job that takes guests over adds to their request. `due` is when it is expected to start."""

    on_nodes: Sequence[str] = ()
    avoid_nodes: Sequence[str] = ()
    due: float = 0


def _bookings(session: Session) -> dict[str, Booking]:
    from .._managers.state_catalog import reservation_manager

    manager = session.manager
    return {each.name: each for each in reservation_manager(manager.name, manager.commands).reservations()}


def reservation_lasts(session: Session, name: str, until: float) -> bool:
    booking = _bookings(session).get(name)
    return bool(booking and booking.end >= until)


def _worded(rule: Rule) -> str:
    return f"the rule {rule.name}" + (f" ({rule.reason})" if rule.reason else "")


class _Choice:
    def __init__(self, session: Session, spec: Spec, errand: Errand) -> None:
        self.session, self.spec, self.errand, self.described = session, spec, errand, session.described
        self.options = session.manager.effective(
            {"queue": spec.queue, "account": spec.account, "reservation": spec.reservation}, spec.native
        )
        self.queues = session.manager.queue_nodes()
        self.live = list(dict.fromkeys(name for names in self.queues.values() for name in names))
        self.properties: Mapping[str, Properties] = dict(self.described.nodes())
        self.reserved, self.asked = self._reserved(), [*self._selected(), *self._pinned()]
        if errand.avoid_nodes:
            self.asked.append(_Filter(f"leaving {fold(errand.avoid_nodes)}", set(self.live) - set(errand.avoid_nodes)))

    def _reserved(self) -> list[_Filter]:
        if not self.spec.reservation:
            return []
        name, bookings = self.spec.reservation, _bookings(self.session)
        if name not in bookings:
            advice = hint(name, bookings) or "; to start without one, give --reservation ''"
            raise BadInputError(f"there is no reservation {name[:60]!r}{advice}")
        left = bookings[name].end - max(bookings[name].start, int(time.time()))
        if 0 < left < self.spec.walltime:
            self.session.say(f"{self.spec.name}: WARNING: the reservation leaves it only {format_duration(left)}")
        return [_Filter(f"the reservation {name}", set(bookings[name].nodes))]

    def _selected(self) -> list[_Filter]:
        tests = [(each["text"], compile_condition(each)) for each in self.described.conditions(self.spec.where)]
        return [_Filter(text, {name for name, node in self.properties.items() if test(node)}) for text, test in tests]

    def _pinned(self) -> list[_Filter]:
        brought = [DataSet(name, "", jurisdiction=jurisdiction) for name, jurisdiction in self.spec.pinned]
        return [
            _Filter(
                f"the data set {data.name}, which stays in {data.jurisdiction}",
                {name for name, node in self.properties.items() if data.admits(node)},
            )
            for data in (*self.described.data(self.spec.data), *brought)
            if data.jurisdiction
        ]

    def _spread(self) -> range:
        """Unless told, the scheduler may take any number of nodes up to one for each guest."""
        groups = self.spec.groups
        if hosts := self.spec.hosts():
            return range(len(hosts), len(hosts) + 1)
        return range(max(group.nodes or 1 for group in groups), sum(group.nodes or group.count for group in groups) + 1)

    def rules(self, queue: str) -> list[Rule]:
        spec, groups = self.spec, self.spec.groups
        work = Work(
            nodes=0,
            cores=sum(group.count * group.cores for group in groups),
            walltime=spec.walltime,
            memory=sum(group.count * self.session.settings.job_memory(group.memory) for group in groups),
            guests=sum(group.count for group in groups),
            user=user_name(),
            account=self.options.get("account"),
        )
        works = [
            dataclasses.replace(work, nodes=count, queue=name) for count in self._spread() for name in queue.split(",")
        ]
        return [rule for rule in self.described.rules.rules if any(map(rule.applies, works))]

    def nodes(self, queue: str) -> list[str]:
        """Return the queue's nodes that may be used. `RefusedError` says what leaves too few."""
        members = {name for each in queue.split(",") for name in self.queues[each]}
        # A node that is not described has no property, so it meets no `require`.
        ruled = [
            _Filter(
                _worded(rule), {name for name in members if rule.admits(self.properties.get(name, {"site": rule.site}))}
            )
            for rule in self.rules(queue)
        ]
        hosts, least = [*self.spec.hosts(), *self.errand.on_nodes], self._spread().start
        for each in [_Filter(f"the queue {queue}", set(members)), *self.reserved, *self.asked, *ruled]:
            members &= each.admitted
            if missing := [name for name in hosts if name not in members]:
                raise RefusedError(f"{missing[0]} is ruled out by {each.what}")
            if len(members) < least:
                left = f"only {len(members)} of the {least} nodes needed are" if members else "no node is"
                raise RefusedError(f"in the queue {queue}, {left} left by {each.what}")
        return [name for name in self.live if name in members]

    def hours(self, queue: str, nodes: Sequence[str]) -> tuple[int | None, int | None]:
        """Return the earliest start and the latest end. A reservation's hours were granted by an administrator."""
        sites = {self.properties[name]["site"] for name in nodes if name in self.properties}
        rules = [rule for rule in self.rules(queue) if rule.only_during and (rule.site in sites or not sites)]
        policies = [rule.only_during for rule in rules if rule.only_during]
        if not policies or self.options.get("reservation"):
            return None, None
        now, walltime = int(time.time()), self.spec.walltime
        why = " and ".join(f"{_worded(rule)} allows only {hours.text}" for rule, hours in zip(rules, policies))
        if (start := earliest_start(policies, now, walltime)) is None:
            raise RefusedError(f"a walltime of {format_duration(walltime)} never fits: {why}")
        # A job that waits for another cannot use hours that close before it is due.
        due = earliest_start(policies, max(now, int(self.errand.due)), walltime) or start
        if closing(policies, due, walltime) != closing(policies, start, walltime):
            start = due
        if start > now and not self.errand.due:
            moment = datetime.fromtimestamp(start, zone_named(policies[0].time_zone))
            self.session.say(f"{self.spec.name}: waits until {moment:%a %Y-%m-%d %H:%M %Z}, since {why}")
        closes = closing(policies, start, walltime)
        return start, closes and closes + _GRACE

    def confinement(self, queue: str) -> Confinement:
        nodes = self.nodes(queue)
        begin, deadline = self.hours(queue, nodes)
        loose = Confinement(queue, begin=begin, deadline=deadline, required=fold(self.errand.on_nodes))
        if not (self.asked or any(rule.require or rule.forbid for rule in self.rules(queue))):
            return loose
        allowed = set(nodes)
        excluded = fold(name for name in self.live if name not in allowed)
        return dataclasses.replace(loose, nodes=fold(nodes), excluded=excluded)


def confine(session: Session, spec: Spec, errand: Errand) -> Confinement:
    """If the user named no queue, take the first that has the nodes. The default one comes first."""
    names_nodes = spec.hosts() or errand.on_nodes or errand.avoid_nodes
    if not (spec.where or spec.data or spec.pinned or spec.reservation or names_nodes or session.described.rules.rules):
        return Confinement(spec.queue)
    choice = _Choice(session, spec, errand)
    if named := choice.options.get("queue"):
        for unknown in set(named.split(",")) - choice.queues.keys():
            raise RefusedError(f"there is no queue {unknown!r}{hint(unknown, choice.queues)}")
        return choice.confinement(named)
    refusals: list[str] = []
    for queue in session.manager.queues():
        try:
            confinement = choice.confinement(queue)
        except RefusedError as refusal:
            refusals.append(str(refusal))
            continue
        if refusals:
            session.say(f"{spec.name}: takes the queue {queue}, since {refusals[0]}")
        return confinement
    raise RefusedError("; ".join(dict.fromkeys(refusals)) or "no queue accepts jobs")
