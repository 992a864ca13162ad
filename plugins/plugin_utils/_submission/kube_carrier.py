"""The carrier for Kubernetes. A Job's name is its ticket's id, and the server admits a name only once."""

from __future__ import annotations

import contextlib
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from ...module_utils._batch.reading import VERSION, Reading
from ...module_utils._batch_jobs.orders import Order, Sighting
from ...module_utils._managers.commands import CommandRunner
from ...module_utils._managers.kubernetes_state import KUBERNETES, KubernetesState
from ...module_utils._managers.state_interface import NodeLoad, QueueLoad
from ...module_utils._resources.documents import replace_file
from ...module_utils._resources.errors import UnknownError
from .._placement.batch_systems import batch_name
from .._site.environments import Environment
from .carriers import Write, overdue
from .kube_client import Client, DeniedError
from .kube_objects import CONTAINER, NEVER, Object, manifest, pod_sighting, podless_sighting
from .tickets import Ticket

_KEPT_FOR = 3600
#: How far the node's clock may be ahead of this one.
_SKEW = 600
_CONFLICT_TRIES = 5


class _State(KubernetesState):
    """Reads through the client, so that the cluster which is read is the one that gets the job."""

    def __init__(self, client: Client, namespace: str, warn: Callable[[str], None]) -> None:
        super().__init__(CommandRunner())
        self._client, self._namespace, self._warn = client, namespace, warn

    def _get(self, *arguments: str) -> list[Mapping[str, Any]]:
        call, core = self._client.call, self._client.core
        if arguments[0] == "nodes":
            return list(call(core.list_node)["items"])
        live = {"field_selector": "status.phase!=Succeeded,status.phase!=Failed"}
        try:
            return list(call(core.list_pod_for_all_namespaces, **live)["items"])
        except DeniedError:
            self._warn(f"you may not list all pods, so only those of {self._namespace} count as load")
            return list(call(core.list_namespaced_pod, self._namespace, **live)["items"])


class KubeCarrier:
    """`only_cluster` lets the current context stand in for one with the environment's name."""

    def __init__(self, only_cluster: bool = False) -> None:
        self._only_cluster = only_cluster
        self._clients: dict[str, Client] = {}

    def read(self, environment: Environment, warn: Callable[[str], None]) -> Reading:
        client, began = self._client_for(environment), int(time.time())
        state = _State(client, environment.namespace or client.namespace, lambda t: warn(f"{environment.name}: {t}"))
        try:
            nodes, queues = state.load()
        except DeniedError as error:
            if error.status != 403:
                raise
            warn(f"{environment.name}: its nodes count as free, since {error}")
            names = tuple(map(batch_name, environment.nodes))
            nodes, queues = [NodeLoad(name, "up") for name in names], [QueueLoad(KUBERNETES, names, default=True)]
        return Reading(VERSION, "", KUBERNETES, began, tuple(nodes), tuple(queues))

    def address(self, ticket: Ticket, order: Order, environment: Environment) -> Ticket:
        client = self._client_for(environment)
        namespace = environment.namespace or client.namespace
        return replace(ticket, context=client.context, server=client.server, namespace=namespace)

    def submit(self, ticket: Ticket, order: Order) -> str | None:
        client, lost = self._client(ticket), None
        for _ in range(2):
            try:
                _create(client, ticket.namespace, manifest(order))
            except UnknownError as error:
                lost = error
                continue
            except DeniedError as error:
                if error.reason != "AlreadyExists":
                    raise lost or error from None  # the first try may be what has filled a quota
                if not lost:
                    return None
            return f"{ticket.namespace}/{ticket.id}"
        raise lost or AssertionError

    def look(self, ticket: Ticket) -> Sighting:
        try:
            return self._look(ticket)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise UnknownError(f"Kubernetes' answer cannot be read: {error!r}") from None
        except DeniedError as error:
            raise UnknownError(str(error)) from None

    def _look(self, ticket: Ticket) -> Sighting:
        client, name = self._client(ticket), f"{ticket.namespace}/{ticket.id}"
        job, pod = self._job(ticket), self._pod(ticket)
        if job and job["spec"].get("suspend") and ticket.begin and time.time() >= ticket.begin:
            self._patch(ticket, suspend=False)
        if pod:
            seen = pod_sighting(pod, time.time())
        elif job:
            about = f"involvedObject.uid={job['metadata']['uid']}"
            events = []
            with contextlib.suppress(DeniedError):
                events = client.call(client.core.list_namespaced_event, ticket.namespace, field_selector=about)["items"]
            seen = podless_sighting(job, events)
        elif ticket.job:
            seen = Sighting("cancelled", "its Job was deleted")
        elif overdue(ticket):
            return Sighting("lost", "Kubernetes has no Job of that name")
        else:
            return Sighting("queued", "Kubernetes has not confirmed it")
        if seen.state == NEVER:
            self.cancel(ticket)
            seen = Sighting("failed", f"it can never start ({seen.reason}), and was removed")
        return replace(seen, job=name)

    def cancel(self, ticket: Ticket) -> None:
        client = self._client(ticket)
        try:  # by default a Job's pods would outlive it
            client.call(client.jobs.delete_namespaced_job, ticket.id, ticket.namespace, propagation_policy="Background")
        except DeniedError as error:
            if error.status != 404:
                raise

    def copy_output(self, ticket: Ticket, cursor: Any, write: Write) -> Any:
        """The cursor is the last line's time stamp, since the kubelet rotates logs, and how much of it was written."""
        if cursor is None and (kept := Path(ticket.directory, "output")).exists():
            write(kept.read_bytes())
            return None
        stamp, written = cursor or (b"", 0)
        age = time.time() - datetime.fromisoformat(stamp.decode()).timestamp() if stamp else None
        since = {} if age is None else {"since_seconds": max(int(age), 0) + _SKEW}
        lines = _stamped(self._log(ticket, timestamps=True, **since) or b"")
        if known := [index for index, (each, _) in enumerate(lines) if each == stamp]:
            write(b"".join(text for _, text in lines[known[0] :])[written:])
        else:
            write(b"".join(text for _, text in lines))
        if not lines:
            return cursor
        first = next(index for index, (each, _) in enumerate(lines) if each == lines[-1][0])
        return lines[-1][0], sum(len(text) for _, text in lines[first:])

    def tail(self, ticket: Ticket, size: int) -> bytes:
        kept = Path(ticket.directory, "output")
        return kept.read_bytes()[-size:] if kept.exists() else b""

    def keep_output(self, ticket: Ticket) -> None:
        if (log := self._log(ticket)) is not None:
            kept = Path(ticket.directory, "output")
            kept.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            replace_file(kept, log)

    def release(self, ticket: Ticket) -> None:
        self._patch(ticket, ttlSecondsAfterFinished=_KEPT_FOR)

    def _client_for(self, environment: Environment) -> Client:
        client = self._clients.get(environment.name) or Client(environment.name, or_current=self._only_cluster)
        self._clients[environment.name] = self._clients[client.context] = client
        return client

    def _client(self, ticket: Ticket) -> Client:
        client = self._clients[ticket.context] = self._clients.get(ticket.context) or Client(ticket.context)
        if client.server != ticket.server:
            raise UnknownError(f"the job went to {ticket.server}, and the context {ticket.context} now leads elsewhere")
        return client

    def _job(self, ticket: Ticket) -> Object | None:
        client = self._client(ticket)
        try:
            return client.call(client.jobs.read_namespaced_job, ticket.id, ticket.namespace)
        except DeniedError as error:
            if error.status != 404:
                raise
            return None

    def _pod(self, ticket: Ticket) -> Object | None:
        client = self._client(ticket)
        pods = client.call(client.core.list_namespaced_pod, ticket.namespace, label_selector=f"job-name={ticket.id}")
        return max(pods["items"], key=lambda pod: pod["metadata"].get("creationTimestamp", ""), default=None)

    def _patch(self, ticket: Ticket, **spec: object) -> None:
        client = self._client(ticket)
        client.call(client.jobs.patch_namespaced_job, ticket.id, ticket.namespace, {"spec": spec})

    def _log(self, ticket: Ticket, **options: object) -> bytes | None:
        """Return None if the container never ran, or is gone."""
        client = self._client(ticket)
        if not (pod := self._pod(ticket)):
            return None
        try:
            read = client.core.read_namespaced_pod_log
            return client.raw(read, pod["metadata"]["name"], ticket.namespace, container=CONTAINER, **options)
        except DeniedError as error:
            if error.status not in (400, 404):
                raise
            return None


def _create(client: Client, namespace: str, job: Object) -> None:
    """Jobs that are created at once race to update their quota. The loser gets a 409 too, and is not created."""
    for left in reversed(range(_CONFLICT_TRIES)):
        try:
            client.call(client.jobs.create_namespaced_job, namespace, job)
        except DeniedError as error:
            if error.reason != "Conflict" or not left:
                raise
        else:
            return


def _stamped(log: bytes) -> list[tuple[bytes, bytes]]:
    """What has no stamp is the kubelet's own remark, as on a log that is gone."""
    return re.findall(rb"(?m)^([0-9]{4}-[0-9T:.+Z-]{15,30}) ([^\n]*\n?)", log)
