"""The person whose jobs these are, with the submit host and the kubeconfig that they reach environments by."""

from __future__ import annotations

import socket
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from ...module_utils._batch.steps import answer_of
from ...module_utils._resources.accounts import home_of, user_name
from ...module_utils._resources.errors import BadInputError, NacreError, UnknownError
from .._history import History
from .._placement.batch_systems import BatchNames
from .._placement.state_files import Survey
from .._site.environments import KUBERNETES, Environment
from .._site.model import Description
from .carriers import BatchCarrier, Carrier, Host
from .kube_carrier import KubeCarrier
from .tickets import Ticket, Tickets


class Caller:
    """`say` tells of progress, and `warn` of what they should know."""

    def __init__(self, host: Host, history: History, say: Callable[[str], None], warn: Callable[[str], None]) -> None:
        self._identity = answer_of(host({"step": "identify"}))
        self.user: str = self._identity["user"]
        self.home: str = self._identity["home"]
        self.history, self.tickets, self.say, self.warn = history, Tickets(history, self.user), say, warn
        self._host, self._batch, self._kube = host, BatchCarrier(host), KubeCarrier()

    def carrier(self, system: str) -> Carrier:
        return self._kube if system == KUBERNETES else self._batch

    def job_directory(self, system: str, id: str, given: str | None) -> str:
        """A batch job's is on the submit host, and a pod's log is kept on this one."""
        home = home_of(user_name()) if system == KUBERNETES else self.home
        return str(Path(home, (given or ".nacre/jobs").removeprefix("~/"), id))

    def use_key(self, ticket: Ticket, given: str | None) -> None:
        """Mark the key on the submit host, whichever environment gets the job: histories may be several, or lost."""
        moment = datetime.fromtimestamp(ticket.submit, UTC).isoformat(" ", "milliseconds")
        mine = f"at {moment}, to {ticket.environment}, with the history {socket.gethostname()}:{self.history.directory}"
        call = {"step": "use key", "file": self._key_file(ticket, given), "holder": mine}
        if (holder := answer_of(self._host(call))["holder"]) != mine:
            raise UnknownError(
                f"nothing was submitted: {ticket.id} was submitted with this key {holder}. This history does not have "
                "it; follow it there, or take another key"
            )

    def free_key(self, ticket: Ticket, given: str | None) -> None:
        self._host({"step": "free key", "file": self._key_file(ticket, given)})

    def _key_file(self, ticket: Ticket, given: str | None) -> str:
        return self.job_directory("", f"{ticket.id}.key", given)

    def survey(self, description: Description, wanted: Sequence[Environment], every: Collection[Environment]) -> Survey:
        """Read each system as the caller. One that is out of their reach is silent, and so is never chosen."""
        names = BatchNames(description)
        systems = {(each.submit_host, each.system) for each in every}
        kinds = [system for _, system in systems]
        self._kube = KubeCarrier(only_cluster=kinds.count(KUBERNETES) == 1)
        readings, silent = [], {}
        for (host, system), environment in {(each.submit_host, each.system): each for each in wanted}.items():
            try:
                # Clusters of one kind may well give their nodes the same names.
                ambiguous = system != KUBERNETES and kinds.count(system) > 1
                if ambiguous and names.system_of(self._identity["host"]) != host:
                    raise UnknownError(f"its jobs are submitted on {host}, and this is {self._identity['host']}")
                reading = replace(self.carrier(system).read(environment, self.warn), submit_host=host)
                if not names.members(host, system).keys() & {node.name for node in reading.nodes}:
                    raise BadInputError(f"the {system} that you reach has none of the described nodes")
                readings.append(reading)
            except NacreError as error:
                silent[host] = " ".join(str(error).split())
        return Survey(tuple(readings), silent).heard()
