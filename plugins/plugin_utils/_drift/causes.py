"""Telling "git changed" from "the host changed", by what each task wanted when it last ran on the host."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from ...module_utils._resources.documents import DamagedError, NewerFormatError, read_document, understanding
from .._history import History
from .model import GIT, HOST, UNKNOWN
from .observation import OPAQUE, SKIPPED, Observation, digest

_FILE = "drift/wanted.json"
_WHOLE_RUN = ""


class Wish(NamedTuple):
    """`revision` stands for the repository's content, and is empty outside git."""

    fingerprint: str
    revision: str


class Wishes:
    def __init__(self, by_host: dict[str, dict[str, Wish]] | None = None) -> None:
        self._by_host = by_host or {}

    @classmethod
    def read(cls, history: History) -> Wishes:
        by_host: dict[str, dict[str, Wish]] = defaultdict(dict)
        path = history.directory / _FILE
        try:
            with understanding(path):
                for slot, fingerprint, revision, hosts in read_document(path)["wanted"]:
                    wish = Wish(fingerprint, revision)
                    for host in hosts:
                        by_host[host][slot] = wish
        except NewerFormatError:
            raise
        except (FileNotFoundError, DamagedError):
            return cls()
        return cls(dict(by_host))

    def write(self, history: History) -> None:
        alike = defaultdict(list)
        for host, wishes in self._by_host.items():
            for slot, wish in wishes.items():
                alike[slot, wish].append(host)
        history.write(_FILE, {"wanted": [[slot, *wish, hosts] for (slot, wish), hosts in alike.items()]})

    def cause(self, host: str, slot: str, observation: Observation, revision: str) -> str:
        earlier, now = self._by_host.get(host, {}), observation.hosts[host].wanted[slot]
        task = earlier.get(slot.partition("/")[0])
        before = earlier.get(slot) or task or earlier.get(_WHOLE_RUN)
        if before is None:
            return UNKNOWN
        if revision and revision == before.revision:
            # Unless this run has other playbooks, whose tasks the host has never met.
            return HOST if task or before.fingerprint == digest(observation.playbooks) else UNKNOWN
        if slot in earlier and now == before.fingerprint:
            return UNKNOWN if now.endswith(OPAQUE) else HOST
        unsure = not revision or not before.revision or OPAQUE in (now, before.fingerprint)
        if slot not in earlier:
            # A condition that held it back may have turned for either reason, and may have hidden an include.
            wanted = observation.hosts[host].wanted
            skipped = (each for each, wish in earlier.items() if wish.fingerprint == SKIPPED)
            unsure = (
                unsure
                or before.fingerprint == SKIPPED
                or (not task and any(wanted.get(each) == "" for each in skipped))
            )
        return UNKNOWN if unsure else GIT

    def after(self, observation: Observation, revision: str) -> Wishes:
        """Of a host that came to every task, nothing older is kept."""
        whole = {
            name
            for name, seen in observation.hosts.items()
            if not (observation.task_limit or seen.failures or seen.unreachable or seen.excused)
        }
        kept = {*observation.inventory, *observation.hosts} - whole
        by_host = {host: dict(wishes) for host, wishes in self._by_host.items() if host in kept}
        for host, seen in observation.hosts.items():
            wanted = seen.wanted | ({_WHOLE_RUN: digest(observation.playbooks)} if host in whole else {})
            by_host.setdefault(host, {}).update({slot: Wish(each, revision) for slot, each in wanted.items()})
        return Wishes(by_host)
