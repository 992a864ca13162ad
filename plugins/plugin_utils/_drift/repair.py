"""Running chosen roles for real, on a limited number of the hosts where they have drifted."""

from __future__ import annotations

import re
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...module_utils._resources.documents import DamagedError, NewerFormatError, read_document, understanding
from ...module_utils._resources.errors import BadInputError
from ...module_utils._resources.suggestions import hint
from .._history import History
from .._site.names import natural_key
from .checking import Request, check_site
from .launching import SITE, launch
from .model import CONFIGURATION, DRIFTED, FIXED, GIT, HOST, Finding, Run

_ATTEMPTS = "drift/repairs.json"
_OWN_TAGS = "--tags="
_ANSIBLES_TAGS = re.compile(r"-[vbkKJCD]*t|--ta(gs?)?(=|$)")


@dataclass(frozen=True)
class Policy:
    roles: Collection[str]
    limit: int
    any_cause: bool = False

    def misspelt(self, run: Run) -> tuple[str, ...]:
        unknown = sorted(set(self.roles) - set(run.known_tags))
        return tuple(f"cannot repair {role}: no task has that tag{hint(role, run.known_tags)}" for role in unknown)


@dataclass(frozen=True)
class Plan:
    """`roles` is by host. `left` has the hosts that are not repaired, by role and reason."""

    roles: Mapping[str, frozenset[str]] = field(default_factory=dict)
    left: Mapping[tuple[str, str], Sequence[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Repair:
    """`run` is the first run, with what a second saw of the hosts in the plan. Only that makes a finding `repaired`."""

    plan: Plan
    run: Run
    repaired: tuple[Finding, ...] = ()
    remaining: tuple[Finding, ...] = ()
    failed: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()


def refuse_tags(options: Iterable[str]) -> None:
    if any(map(_ANSIBLES_TAGS.match, options)):
        raise BadInputError("Ansible's --tags would widen a repair; give --tags before the --")


def _obstacle(role: str, findings: Sequence[Finding], state: str, policy: Policy) -> str:
    """A role is applied whole, so one finding can hold it up on its host."""
    if role not in policy.roles:
        return "it is not among the roles to repair"
    if state != DRIFTED:
        return f"the host's state is {state}"
    if any(finding.acknowledgement for finding in findings):
        return "it would undo an acknowledged change"
    causes = set() if policy.any_cause else {finding.cause for finding in findings} - {HOST}
    if GIT in causes:
        return "git changed, which is for maintenance.yml to roll out"
    if causes:
        return "the cause is unknown, and may be a change in git; --repair-any-cause repairs it all the same"
    if not all(role in finding.tags for finding in findings):
        return f"its play lacks the tag {role}"
    return ""


def plan_repair(run: Run, policy: Policy, attempts: Mapping[str, float]) -> Plan:
    """Hosts that were tried longest ago go first, so that those beyond repair cannot use up every run's limit."""
    by_place: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for finding in (*run.findings, *run.carried):
        if finding.kind == CONFIGURATION and finding.age != FIXED:
            for host in finding.hosts:
                by_place[host, finding.role].append(finding)
    wanted: dict[str, set[str]] = defaultdict(set)
    left: dict[tuple[str, str], list[str]] = defaultdict(list)
    for host, role in sorted({(host, each.role) for each in run.open_findings for host in each.hosts} & set(by_place)):
        if reason := _obstacle(role, by_place[host, role], run.hosts[host].state, policy):
            left[role, reason].append(host)
        else:
            wanted[host].add(role)
    queue = sorted(wanted, key=lambda host: (attempts.get(host, 0), natural_key(host)))
    for host in queue[policy.limit :]:
        for role in sorted(wanted[host]):
            left[role, f"a run repairs at most {policy.limit} of the hosts"].append(host)
    return Plan({host: frozenset(wanted[host]) for host in queue[: policy.limit]}, dict(left))


def _attempts(history: History) -> dict[str, float]:
    path = history.directory / _ATTEMPTS
    try:
        with understanding(path):
            return {host: float(time) for host, time in read_document(path)["attempts"].items()}
    except NewerFormatError:
        raise
    except (FileNotFoundError, DamagedError):
        return {}


def _apply(request: Request, plan: Plan) -> list[str]:
    """Return the hosts of the Ansible runs that did not end well."""
    alike: dict[frozenset[str], list[str]] = defaultdict(list)
    for host, roles in plan.roles.items():
        alike[roles].append(host)
    options, failed = [option for option in request.options if not option.startswith(_OWN_TAGS)], []
    with tempfile.TemporaryDirectory(prefix="nacre-repair-") as scratch:
        playbooks, sources = [SITE, *request.own_playbooks()], request.sources(Path(scratch))
        for roles, hosts in alike.items():
            # The variable replaces any tags in ansible.cfg, where --tags would add to them.
            tags = {"ANSIBLE_RUN_TAGS": ",".join(sorted(roles))}
            limited = [*options, f"--limit={','.join(hosts)}"]
            if launch(playbooks, sources, limited, tags, check=False, directory=request.home).returncode:
                failed += hosts
    return failed


def _on(findings: Iterable[Finding], hosts: Collection[str]) -> Iterator[Finding]:
    for finding in findings:
        if kept := tuple(host for host in finding.hosts if host in hosts):
            diffs = (replace(diff, hosts=tuple(host for host in diff.hosts if host in hosts)) for diff in finding.diffs)
            yield replace(finding, hosts=kept, diffs=tuple(diff for diff in diffs if diff.hosts))


def _outcome(plan: Plan, before: Run, after: Run, failed: Sequence[str]) -> Repair:
    fixed = {(each.key, host) for each in after.findings if each.age == FIXED for host in each.hosts}
    repaired: list[Finding] = []
    remaining: list[Finding] = []
    for finding in before.open_findings:
        tried = {host for host in finding.hosts if finding.role in plan.roles.get(host, ())}
        repaired += _on([finding], {host for host in tried if (finding.key, host) in fixed})
        remaining += _on([finding], {host for host in tried if (finding.key, host) not in fixed})
    untouched = {*before.hosts, *before.other_hosts} - set(after.hosts)
    run = replace(
        before,
        ended=after.ended,
        hosts={**before.hosts, **after.hosts},
        findings=(*_on(before.findings, untouched), *after.findings),
        carried=(*_on(before.carried, untouched), *_on(after.carried, after.hosts)),
    )
    return Repair(plan, run, tuple(repaired), tuple(remaining), tuple(failed))


def repair(request: Request, run: Run, policy: Policy) -> Repair:
    """The caller holds the history's lock."""
    attempts = _attempts(request.history)
    plan = plan_repair(run, policy, attempts)
    if not plan.roles:
        return Repair(plan, run, problems=policy.misspelt(run))
    known = {host: time for host, time in attempts.items() if host in run.hosts or host in run.other_hosts}
    request.history.write(_ATTEMPTS, {"attempts": known | dict.fromkeys(plan.roles, run.started.timestamp())})
    failed = _apply(request, plan)
    after = check_site(replace(request, options=[*request.options, f"--limit={','.join(plan.roles)}"]))
    return replace(_outcome(plan, run, after, failed), problems=policy.misspelt(run))
