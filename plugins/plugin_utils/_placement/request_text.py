"""A relaxed request, as a user would type it."""

from __future__ import annotations

import shlex
from datetime import datetime, tzinfo

from ...module_utils._resources.tables import counted
from .relaxing import first_guests, joined
from .request import NODE, Demand, Group, Request
from .sieves import conjuncts


def worded(request: Request, asked: Request, zone: tzinfo) -> str:
    """Write oarsub's arguments as far as they can say it, and the rest in words."""
    alternative, before = request.alternatives[0], asked.alternatives[0]
    walltime = f"{alternative.walltime // 3600}:{alternative.walltime // 60 % 60:02}:{alternative.walltime % 60:02}"
    words = [f"-p {_quoted(condition['text'])}"] if (condition := joined(list(conjuncts(request.conditions)))) else []
    remarks = [
        f"without the {name}" for name in ("queue", "reservation") if getattr(asked, name) != getattr(request, name)
    ]
    if alternative.groups:
        words.append("-l " + _quoted(f"{'+'.join(map(_group_text, alternative.groups))},walltime={walltime}"))
        wanted = [sum(group.demand != Demand() for group in each.groups) for each in (alternative, before)]
        if wanted[0] < wanted[1]:
            remarks.append("without what a group needs of each node")
        elif wanted[0]:
            remarks.append("with the same needs of each node")
    else:
        pruned = first_guests(before, len(alternative.guests))
        first = "the same" if len(alternative.guests) == len(before.guests) else "the first"
        words.insert(0, f"{first} {counted(len(alternative.guests), 'guest')} for {walltime}")
        remarks += [
            f"without {name}" for name in ("links", "affinities") if getattr(pruned, name) != getattr(alternative, name)
        ]
        pairs = list(zip(alternative.guests, pruned.guests, strict=True))
        remarks += ["without their conditions"] * any(new.condition != old.condition for new, old in pairs)
        remarks += ["with one core each and nothing else"] * any(new.demand != old.demand for new, old in pairs)
        remarks += ["without `where`"] * bool(asked.conditions and not request.conditions)
    if request.start is not None:
        words.append(f'-r "{datetime.fromtimestamp(request.start, zone).isoformat(" ")}"')
    return ", ".join([" ".join(words), *remarks])


def _group_text(group: Group) -> str:
    steps = "".join(f"/{'nodes' if step.level == NODE else step.level}={step.count}" for step in group.steps)
    return f"{{{group.condition['text']}}}{steps}" if group.condition else steps


def _quoted(text: str) -> str:
    """Double quotes keep a condition's own quotes readable, but a shell reads some signs within them."""
    return shlex.quote(text) if set(text) & set('"$`\\!') else f'"{text}"'
