"""Telling each channel what it has not yet heard."""

from __future__ import annotations

import socket
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ...module_utils._drift_schedule.channels import Channels, read_channels
from ...module_utils._resources.documents import FORMAT, DamagedError, NewerFormatError, load
from ...module_utils._resources.errors import BadInputError, UnknownError
from ...module_utils._resources.fields import FieldError
from ...module_utils._resources.user_files import explain_pasting
from .._history import History
from .._site.yaml_tree import UnreadableError, Written, parse
from .messages import body, payload, subject
from .news import News, Told
from .sending import mail, post

_MAX_BYTES = 65536


def _plain(written: Written) -> Any:
    if isinstance(written.value, dict):
        return {key: _plain(part) for key, part in written.value.items()}
    if isinstance(written.value, list):
        return [_plain(part) for part in written.value]
    return None if written.blank or written.null else written.value


def read_channels_file(path: Path) -> Channels:
    """YAML's own complaints can quote the text, so only the line is named."""
    with path.open("rb") as file:
        content = file.read(_MAX_BYTES + 1)
    if len(content) > _MAX_BYTES:
        raise BadInputError(f"{path}: expected a few lines of settings, but it is over {_MAX_BYTES // 1024} KiB")
    try:
        parsed = parse(content)
    except UnreadableError as error:
        remedy = explain_pasting(content, error.line) or "put quotes around secrets"
        raise BadInputError(f"{path}:{error.line or 1}: not valid YAML in UTF-8; {remedy}") from None
    if parsed.faults:
        raise BadInputError(f"{path}:{parsed.faults[0][0]}: a key is given twice, or a value needs quotes")
    values = _plain(parsed.documents[0]) if len(parsed.documents) == 1 else None
    if not isinstance(values, dict) or not all(
        key.replace("-", "_").replace(" ", "_").isidentifier() for key in values
    ):
        raise BadInputError(f"{path}: expected `key: value` lines, such as `webhook_url: URL` or `mail_to: ADDRESS`")
    if values.pop("version", str(FORMAT)) != str(FORMAT):
        raise BadInputError(f"{path}: version: this release reads {FORMAT}")
    try:
        channels = read_channels(values)
    except FieldError as error:
        raise BadInputError(f"{path}: {error}") from None
    if not channels:
        raise BadInputError(f"{path}: expected webhook_url or mail_to")
    return channels


def _recall(path: Path) -> Told:
    try:
        return load(Told, path)
    except NewerFormatError:
        raise
    except (FileNotFoundError, DamagedError):
        return Told()


def notify(history: History, channels: Channels, compare: Callable[[Told], tuple[News, Told]]) -> list[str]:
    """Return what went wrong. A channel that could not be told gets its news with the next run."""
    origin, problems = socket.gethostname(), []

    def by_mail(news: News) -> None:
        if refused := mail(channels, subject(news, origin), body(news)):
            problems.append(f"{channels.smtp_host} refused mail to {', '.join(refused)}")

    senders: dict[str, Callable[[News], None]] = {}
    if channels.mail_to:
        senders["mail"] = by_mail
    if channels.webhook_url:
        senders["webhook"] = lambda news: post(channels.webhook_url, payload(news, origin))
    for channel, send in senders.items():
        name = f"drift/told/{channel}.json"
        try:
            news, told = compare(_recall(history.directory / name))
            if news:
                send(news)
        except UnknownError as error:
            problems.append(str(error))
        else:
            history.write(name, asdict(told))
    return problems
