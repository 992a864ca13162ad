"""News in words, for mail and for a webhook. Diffs stay on the control host."""

from __future__ import annotations

import html
from collections import Counter
from itertools import groupby
from typing import Any

from ...module_utils._resources.documents import FORMAT
from ...module_utils._resources.tables import printable
from .._site.names import fold, natural_key
from .news import BACK, CHANGED, GONE, LOST, NEW, REPAIRED, News

_MAX_ITEMS = 25
_MAX_LINE = 300
_HEADINGS = {
    NEW: "New",
    CHANGED: "Differs in another way",
    REPAIRED: "Repaired",
    GONE: "Fixed",
    LOST: "Could not be checked",
    BACK: "Checked again",
}


def _short(text: str, width: int = _MAX_LINE) -> str:
    return printable(text if len(text) <= width else f"{text[: width - 3]}...")


def subject(news: News, origin: str) -> str:
    counts: Counter[str] = Counter()
    for item in news.items:
        counts[item.kind] += len(item.hosts) if item.kind in (LOST, BACK) else 1
    parts = [
        f"{count} {('host ' if count == 1 else 'hosts ') if kind in (LOST, BACK) else ''}{kind}"
        for kind, count in counts.items()
    ]
    said = "the run failed" if news.failure else ", ".join(["runs work again"] * news.recovered + parts)
    return f"Drift on {origin}: {said}"


def body(news: News) -> str:
    if news.run is None:
        cause = "\n".join(map(_short, news.failure.splitlines()[-_MAX_ITEMS:]))
        return f"{cause}\n\nNothing more is sent until a run succeeds. See: journalctl -u nacre-drift\n"
    blocks = []
    for kind, group in groupby(news.items, lambda item: item.kind):
        items = list(group)
        lines = [f"  {_short(fold(item.hosts))}: {_short(item.summary)}" for item in items[:_MAX_ITEMS]]
        more = [f"  and {len(items) - _MAX_ITEMS} more"] if len(items) > _MAX_ITEMS else []
        blocks.append("\n".join([f"{_HEADINGS[kind]}:", *lines, *more]))
    states = ", ".join(f"{count} {state}" for state, count in news.run.counts.items() if count)
    commit = f" Commit: {news.run.commit[:12]}." if news.run.commit else ""
    return "\n\n".join([*blocks, f"Hosts: {states}. Open findings: {len(news.run.open_findings)}.{commit}\n"])


def payload(news: News, origin: str) -> dict[str, Any]:
    """Chat services show `text`. As escaped code, what a host put in it cannot become a link or a mention."""
    return {
        "version": FORMAT,
        "text": html.escape(f"{subject(news, origin)}\n```\n{body(news).replace('`', chr(39))}```", quote=False),
        "origin": origin,
        "failure": news.failure or None,
        "commit": news.run and news.run.commit,
        "hosts": news.run and news.run.counts,
        "changes": [
            {"change": item.kind, "hosts": sorted(item.hosts, key=natural_key), "summary": item.summary}
            for item in news.items
        ],
    }
