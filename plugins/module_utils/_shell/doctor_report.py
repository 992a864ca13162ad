"""The doctor's findings as a file to send to Nacre's maintainers."""

from __future__ import annotations

import dataclasses
import platform
import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .._resources.accounts import home_of, user_name
from .._resources.documents import write_document
from .doctor import Finding
from .session import Session

_MAX_TEXT = 8000
# Listings hold the environments of jobs, and so may hold secrets.
_ENVIRONMENTS = re.compile(
    r'"Variable_List":.*?(?=\n {0,12}"|\Z)|^ *(?:Variable_List =|env_list:).*?(?=\n {4}\w+ = |\n\w+: |\Z)'
    r"|<(Variable_List|JB_env_list)>.*?(?:</\1>|\Z)",
    re.DOTALL | re.MULTILINE,
)


def anonymous(value: Any, login: str, home: str) -> Any:
    if isinstance(value, dict):
        return {key: anonymous(each, login, home) for key, each in value.items()}
    if isinstance(value, (list, tuple)):
        return [anonymous(each, login, home) for each in value]
    if not isinstance(value, str):
        return value
    text = _ENVIRONMENTS.sub("(environment left out)", value)
    text = re.sub(rf"{re.escape(home)}\b", "~", text) if home.strip("/") else text
    return re.sub(rf"\b{re.escape(login)}\b", "USER", text)[:_MAX_TEXT]


def write_report(path: Path, session: Session, verdict: str, findings: Sequence[Finding]) -> None:
    settings = session.settings
    report = {
        "written": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        "hvsh": Path(session.release).stem,
        "python": platform.python_version(),
        "platform": platform.platform(),
        "batch_system": settings.batch_system,
        "batch_options": settings.batch_options,
        "replaced_commands": sorted(settings.batch_commands),
        "status": verdict,
        "findings": [dataclasses.asdict(finding) for finding in findings],
    }
    write_document(path, anonymous(report, user_name(), home_of(user_name())))
