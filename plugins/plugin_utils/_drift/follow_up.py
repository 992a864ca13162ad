"""What follows a run: its files, its messages, and the account of a repair."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...module_utils._drift_schedule.channels import Channels
from ...module_utils._resources.documents import replace_file
from ...module_utils._resources.errors import UnknownError
from ...module_utils._resources.tables import printable
from .._history import History
from .._site.names import fold, natural_key
from .junit import junit
from .metrics import run_metrics
from .model import Finding, Run
from .news import news_of_run
from .repair import Repair
from .terminal import headline


class UndeliveredError(UnknownError):
    """There is a verdict, but it did not get everywhere. Drift still decides the exit status."""

    def __init__(self, problems: Sequence[str], verdict: int = 0) -> None:
        super().__init__("; ".join(problems))
        self.exit_status = verdict or UnknownError.exit_status


def publish(path: Path, content: bytes) -> None:
    """Node exporter must never read half a file. A pipe or /dev/stdout is written in place."""
    if path.exists() and (not path.is_file() or path.parent == Path("/dev")):
        path.write_bytes(content)
        return
    replace_file(path.resolve(), content, 0o644)


@dataclass(frozen=True)
class Outputs:
    junit: Path | None = None
    metrics: Path | None = None
    channels: Channels | None = None

    def deliver(self, history: History, run: Run, repair: Repair | None = None) -> None:
        """One that fails does not keep the others from being tried."""
        problems, repaired = (list(repair.problems), repair.repaired) if repair else ([], ())
        for path, render in ((self.junit, junit), (self.metrics, run_metrics)):
            try:
                if path:
                    publish(path, render(run))
            except OSError as error:
                problems.append(f"cannot write {path}: {error.strerror}")
        if self.channels:
            from .notifying import notify

            problems += notify(history, self.channels, lambda told: news_of_run(told, run, repaired))
        if problems:
            raise UndeliveredError(problems, run.exit_status)


def _repair_lines(repair: Repair) -> Iterator[str]:
    for heading, findings in (("Repaired", repair.repaired), ("Still there after the repair", repair.remaining)):
        if findings:
            yield from ("", f"{heading}:", *(f"  {fold(each.hosts)}: {each.summary}" for each in findings))
    if repair.failed:
        roles = ",".join(sorted({role for host in repair.failed for role in repair.plan.roles[host]}))
        limit = ",".join(repair.failed)
        yield from ("", f"Ansible reported a failure. To see it, run the playbook with --tags {roles} --limit {limit}")
    if repair.plan.left:
        yield from ("", "Not repaired:")
        yield from (f"  {fold(hosts)}: {role}: {reason}" for (role, reason), hosts in repair.plan.left.items())
    if repair.plan.roles:
        yield from ("", f"After the repair: {headline(repair.run)}")


def repair_text(repair: Repair) -> str:
    return "".join(f"{printable(line)}\n" for line in _repair_lines(repair))


def repair_json(repair: Repair) -> dict[str, Any]:
    def brief(findings: Sequence[Finding]) -> list[dict[str, Any]]:
        return [{"key": each.key, "hosts": list(each.hosts), "summary": each.summary} for each in findings]

    left = [
        {"role": role, "hosts": sorted(hosts, key=natural_key), "reason": reason}
        for (role, reason), hosts in repair.plan.left.items()
    ]
    return {"repaired": brief(repair.repaired), "remaining": brief(repair.remaining), "left": left}
