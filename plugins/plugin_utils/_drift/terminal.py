"""A run as text, for a terminal or a mail: what needs a person first."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import click

from ...module_utils._resources.tables import counted, printable
from .._site.names import fold
from .model import EXCUSED, FAILED, FIXED, GIT, HOST, NEW, STILL, UNKNOWN, UNREACHABLE, Diff, Finding, Run

CAUSES = {GIT: "git changed", HOST: "the host changed", UNKNOWN: "cause unknown"}
_WITH_DIFFS, _DIFF_LINES, _DIFFS, _ROWS, _SCREEN = 20, 20, 3, 5, 40
_DIFF_COLOURS = {"-": "red", "+": "green", "@": "cyan"}


def headline(run: Run) -> str:
    states = ", ".join(f"{count} {state}" for state, count in run.counts.items() if count)
    return f"{counted(len(run.hosts), 'host')}: {states}"


def render(run: Run, diffs: bool = True, *, full: bool = False, colour: bool = False) -> str:
    """Unless `full`, long diffs and lists are cut short."""
    return "\n".join(_Writer(run, diffs, full, colour).lines())


def _moment(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M %Z}"


@dataclass(frozen=True)
class _Writer:
    run: Run
    diffs: bool
    full: bool
    colour: bool

    def lines(self) -> list[str]:
        run = self.run
        verdict = self._styled(headline(run), {0: "green", 1: "red"}.get(run.exit_status, "yellow"), bold=True)
        sections = (
            ("New", self._findings([each for each in run.open_findings if each.age == NEW])),
            ("Unreachable", self._hosts(UNREACHABLE)),
            ("Failed", self._hosts(FAILED)),
            ("Still there", self._findings([each for each in run.open_findings if each.age == STILL])),
            ("Fixed", self._fixed()),
            ("Acknowledged", self._acknowledged()),
            ("Found before, and not checked this time", self._carried()),
            ("Unchecked", self._unchecked()),
            ("Excused", self._hosts(EXCUSED)),
            ("In git since the last run", self._cut([self._styled(f"  {commit}") for commit in run.commits])),
            ("Warnings", (self._styled(f"  {warning}") for warning in run.warnings)),
        )
        lines = [verdict, self._styled(self._circumstances(), dim=True)]
        for heading, section in sections:
            if body := list(section):
                lines += ["", self._styled(heading, bold=True), *body]
        return [*lines, "", verdict] if len(lines) > _SCREEN else lines

    def _styled(self, text: str, colour: str | None = None, *, bold: bool = False, dim: bool = False) -> str:
        text = printable(text.expandtabs())
        return click.style(text, colour, bold=bold or None, dim=dim or None) if self.colour else text

    def _circumstances(self) -> str:
        run = self.run
        words = [f"Checked {_moment(run.started)} in {(run.ended - run.started).total_seconds():.0f} s"]
        words.append(f"against {run.commit[:10]}" if run.commit else "outside git")
        words += ["and uncommitted changes"] if run.dirty else []
        words += [f"with {run.limit}"] if run.limit else []
        return " ".join(words) + (f"; the run before was {_moment(run.previous)}" if run.previous else "")

    def _cut(self, lines: Sequence[str], most: int = _ROWS, indent: str = "  ") -> Sequence[str]:
        if self.full or len(lines) <= most + 1:
            return lines
        return [*lines[:most], self._styled(f"{indent}({len(lines) - most} more lines, which --full shows)", dim=True)]

    def _title(self, finding: Finding, colour: str | None = None) -> str:
        return self._styled(f"  {fold(finding.hosts)}: {finding.summary}", colour)

    def _findings(self, findings: Sequence[Finding]) -> Iterator[str]:
        for number, finding in enumerate(findings):
            remarks = [CAUSES[finding.cause]]
            remarks += [f"since {_moment(finding.since)}"] if finding.age == STILL else []
            remarks += ["not as in the last run"] if finding.altered else []
            remarks += (
                [f"last seen {_moment(finding.seen)}"] if finding.seen and finding.seen < self.run.started else []
            )
            remarks.append(f"{finding.role}: {finding.task}")
            remarks += [f"would notify {', '.join(finding.handlers)}"] if finding.handlers else []
            remarks += [finding.source] if self.full and finding.source else []
            yield self._title(finding, "red" if finding.news else "yellow")
            yield self._styled(f"    [{finding.key}] {'; '.join(remarks)}", dim=True)
            if self.full or number < _WITH_DIFFS:
                yield from self._diffs(finding)
        if self.diffs and not self.full and any(finding.diffs for finding in findings[_WITH_DIFFS:]):
            yield self._styled(f"  (--full shows the diffs of more than the first {_WITH_DIFFS})", dim=True)

    def _diffs(self, finding: Finding) -> Iterator[str]:
        diffs: Sequence[Diff] = finding.diffs if self.diffs else ()
        shown = diffs if self.full else diffs[:_DIFFS]
        for diff in shown:
            if len(diff.hosts) != len(finding.hosts):
                yield self._styled(f"    on {fold(diff.hosts)}:")
            lines = [self._styled(f"      {line}", _DIFF_COLOURS.get(line[:1])) for line in diff.text.split("\n")]
            yield from self._cut(lines, _DIFF_LINES, "      ")
        if rest := [host for diff in diffs[len(shown) :] for host in diff.hosts]:
            yield self._styled(f"    (other diffs on {fold(rest)}, which --full shows)", dim=True)

    def _hosts(self, state: str) -> Iterator[str]:
        alike = defaultdict(list)
        for name, host in self.run.hosts.items():
            if host.state == state:
                alike[host.previous == state, host.reason].append(name)
        for (old, reason), names in sorted(alike.items()):
            since = min(self.run.hosts[name].since for name in names)
            age = "" if state == EXCUSED else f" (since {_moment(since)})" if old else " (new)"
            yield self._styled(f"  {fold(names)}: {reason}{age}", None if state == EXCUSED else "yellow")

    def _fixed(self) -> Iterator[str]:
        alike: dict[str, list[str]] = defaultdict(list)
        for finding in self.run.findings:
            if finding.age == FIXED:
                alike[finding.summary] += finding.hosts
        yield from (self._styled(f"  {fold(hosts)}: was: {summary}", "green") for summary, hosts in alike.items())
        for state in (UNREACHABLE, FAILED):
            hosts = self.run.hosts.items()
            back = [
                name
                for name, host in hosts
                if host.previous == state and host.state not in (UNREACHABLE, FAILED, EXCUSED)
            ]
            if back:
                yield self._styled(f"  {fold(back)}: was: {state}", "green")

    def _acknowledged(self) -> Iterator[str]:
        for finding in self.run.findings:
            if finding.acknowledgement and finding.age != FIXED:
                given, altered = finding.acknowledgement, "; not as in the last run" if finding.altered else ""
                yield self._title(finding)
                yield self._styled(f"    [{finding.key}] until {given.until}: {given.reason}{altered}", dim=True)
                yield from self._diffs(finding) if self.full or finding.altered else ()

    def _carried(self) -> Sequence[str]:
        watched = {name for name, host in self.run.hosts.items() if host.state != EXCUSED}
        findings = (replace(each, hosts=tuple(watched.intersection(each.hosts))) for each in self.run.carried)
        return self._cut([self._title(finding) for finding in findings if finding.open and finding.hosts])

    def _unchecked(self) -> Sequence[str]:
        rows = ((fold(each.hosts), each.role, f"{each.task} ({each.reason})") for each in self.run.unchecked)
        return self._cut([self._styled(f"  {': '.join(filter(None, row))}") for row in rows])
