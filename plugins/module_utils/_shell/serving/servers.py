"""A server's life, in terms of a guest's."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterable
from typing import Any

from ..._resources import fields
from ..._resources.documents import DamagedError
from ..._resources.errors import BadInputError, NacreError, RefusedError
from ..._resources.units import MIB
from .. import lifecycle, stopping
from ..creation import Supplies
from ..images import FIRMWARES
from ..layers import GROUP_KEYS, JOB_KEYS
from ..longevity import ENDLESS
from ..pacing import ticks
from ..records import Record
from ..session import Session
from ..spec import Spec, resolve
from ..status import GuestStatus, survey
from . import cache
from .exchange import Exchange
from .runners import ask_runner, running_start

_MAX_ADAPTERS = 16
#: What a server takes from the site's defaults. The rest is for users' guests.
_SITE_KEYS = ("walltime", "queue", "account", "qos", "constraint", "where", "native")

mac = fields.matching(r"[0-9a-f][02468ace](:[0-9a-f]{2}){5}", "a unicast MAC address in lower case")


def _bytes(low: int, high: int) -> fields.Parser:
    return lambda value: -(-fields.number(low, high)(value) // MIB) * MIB


REQUIRED = {
    "image": cache.checksum,
    "cores": GROUP_KEYS["cores"],
    "memory": _bytes(64 * MIB, 1 << 44),
    "bytes": fields.number(1, 64 * MIB),
}
OPTIONAL = {
    "disk": _bytes(1, 1 << 46),
    "macs": fields.list_of(mac),
    "firmware": fields.choice(*FIRMWARES),
    "walltime": fields.number(1, 365 * 86400),
    **{key: JOB_KEYS[key] for key in ("queue", "account", "qos", "data", "where")},
}


def _described(record: Record, status: GuestStatus) -> dict[str, Any]:
    state = {"booting": "queued", "saved": "paused" if status.job else "stopped"}.get(status.state, status.state)
    described: dict[str, Any] = {"id": record.path.name, "state": state}
    described.update({key: getattr(status, key) for key in ("reason", "warning", "job", "node")})
    with contextlib.suppress(DamagedError, OSError):
        plan = record.latest().plan
        group = plan.spec.groups[0]
        described.update(queue=plan.confinement.queue, cores=group.cores, memory=group.memory, macs=plan.spec.macs)
        described.update(job_memory=plan.settings.job_memory(group.memory), disk_use=record.disk_use(plan.guests[0]))
    return described


def _describe(session: Session, records: Iterable[Record]) -> list[dict[str, Any]]:
    return [_described(record, statuses[0]) for record, statuses in survey(records, session.manager)]


def _settled(exchange: Exchange) -> dict[str, Any]:
    """Watch its files, and ask the scheduler only when they have changed."""
    seen, wait = None, exchange.request.get("wait", 0)
    for _ in ticks(wait, shortest=0.05) if wait else ():
        latest = exchange.record().latest()
        guest = latest.plan.guests[0]
        state = latest.report(guest).state
        if (state not in ("queued", "booting") or latest.is_over(guest)) and seen != (latest.generation, state):
            seen = latest.generation, state
            for described in _describe(exchange.session, [exchange.record()]):
                if described["state"] != "queued":
                    return described
    return next(iter(_describe(exchange.session, [exchange.record()])), None) or _settled(exchange)


def show(exchange: Exchange) -> None:
    exchange.reply(**_settled(exchange))


def list_all(exchange: Exchange) -> None:
    session = exchange.session
    described = _describe(session, session.store.records())
    for record in (Record(session.store.path_of(each["id"])) for each in described if each["state"] == "running"):
        with contextlib.suppress(NacreError, OSError):
            latest = record.latest()
            if latest.report(latest.plan.guests[0]).unfollowed or not session.settings.submit_from_nodes:
                lifecycle.queue_from_here(session, record, latest)
    cache.forget_old_images(session)
    exchange.reply(servers=described)


def _spec(session: Session, request: dict[str, Any], image: str) -> Spec:
    macs = request.get("macs", [])
    if len(set(macs)) != len(macs) or len(macs) > _MAX_ADAPTERS:
        raise BadInputError(f"macs: expected up to {_MAX_ADAPTERS} addresses, each once")
    defaults = {key: value for key, value in session.settings.defaults.items() if key in _SITE_KEYS}
    spec = resolve(request["server"], defaults, [{**request, "image": image}], session.settings.templates.__getitem__)
    if session.settings.hypervisor == "xen":  # there is no queue to go back to, and the cloud has chosen the host
        return dataclasses.replace(spec, macs=macs, walltime=ENDLESS, data=[])
    return dataclasses.replace(spec, macs=macs, lifetime=ENDLESS)


def create(exchange: Exchange) -> None:
    session, request = exchange.session, exchange.request
    if len(config_drive := exchange.reader.read(request["bytes"])) != request["bytes"]:
        raise BadInputError("the config drive is cut short")
    if not exchange.find():
        image = dataclasses.replace(cache.obtain(session, request["image"]), firmware=request.get("firmware", "bios"))
        try:
            lifecycle.run(session, _spec(session, request, image.name), (), None, Supplies(image, config_drive))
        except RefusedError:
            if not exchange.find():  # or else a repetition of this request has overtaken it
                raise
    show(exchange)


def start(exchange: Exchange) -> None:
    lifecycle.start(exchange.session, exchange.record(), lambda spec: spec, (), None)
    show(exchange)


def stop(exchange: Exchange) -> None:
    record = exchange.find_for_certain() or exchange.record()
    stopping.stop(exchange.session, record, record.latest(), force=True, patience=exchange.request["timeout"])
    exchange.reply()


def reboot(exchange: Exchange) -> None:
    record = exchange.record()
    if running := running_start(record):
        ask_runner(record, running, "reboot", timeout=exchange.request["timeout"])
        return show(exchange)
    latest = record.latest()
    if latest.report(latest.plan.guests[0]).state not in ("queued", "booting"):  # it may be saved
        stopping.stop(exchange.session, record, latest, force=True)
    return start(exchange)


def remove(exchange: Exchange) -> None:
    if record := exchange.find_for_certain():
        try:
            stopping.remove(exchange.session, record)
        except (NacreError, OSError):
            if exchange.find():
                raise
    cache.forget_old_images(exchange.session)
    exchange.reply()
