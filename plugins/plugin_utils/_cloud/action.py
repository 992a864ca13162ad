"""What the cloud's actions share: the cloud, the description and the gateways, from arguments and the inventory."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from ansible.plugins.action import ActionBase

from ...module_utils._resources.errors import BadInputError, NacreError, explain
from ...module_utils._resources.fields import FieldError
from .._nova.scheduling import Policy
from .._placement.lookups import plain
from .._placement.submit_hosts import Hosts, batch_state, shell_settings
from .._site.loading import load
from .._site.model import Description
from .api import Cloud
from .hypervisors import read_hypervisors
from .policies import Gateway, policy_of
from .scenes import Scene

_ID = re.compile(r"[0-9a-f]{32}")


class CloudAction(ActionBase):  # type: ignore[misc]
    """`given` has the task's arguments."""

    _requires_connection = False
    options: Mapping[str, Mapping[str, Any]]

    def act(self) -> dict[str, Any]:
        raise NotImplementedError

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        self.variables, self.given = task_vars or {}, plain(self.validate_argument_spec(self.options)[1])
        try:
            return self.act()
        except (NacreError, OSError, FieldError) as error:
            return {"failed": True, "msg": explain(error)}

    def variable(self, name: str) -> Any:
        return plain(self._templar.template(self.variables.get(name)))

    def cloud_entry(self) -> object:
        """It may hold a password, so the playbooks pass it as a variable, which unlike an argument is never logged."""
        return self.given.get("cloud") or self.variable("openstack_cloud")

    @cached_property
    def cloud(self) -> Cloud:
        if not (cloud := self.cloud_entry()):
            raise BadInputError("set openstack_cloud to an administrator's entry of clouds.yaml")
        return Cloud(cloud)

    @cached_property
    def description(self) -> Description:
        if not (directory := self.given.get("site") or self.variable("nacre_site_directory")):
            raise BadInputError("site: name the description's directory, or use the inventory plugin nacre.hpc.site")
        return load(Path(self._loader.path_dwim(directory)), self.given.get("at"))

    @cached_property
    def policy(self) -> Policy:
        gateways = []
        for host in self.variables["groups"].get("openstack_compute", ()):
            own = self.variables["hostvars"][host]
            if projects := plain(own.get("openstack_compute_batch_projects")):
                cluster, address = (str(own.get(f"openstack_compute_batch_{key}")) for key in ("cluster", "address"))
                gateways.append(Gateway(cluster, address, self._owners(projects)))
        return policy_of(self.description, gateways)

    @property
    def filtered(self) -> bool:
        """Whether nova-scheduler has Nacre's filter."""
        hosts = (self.variables["hostvars"][host] for host in self.variables["groups"].get("openstack_scheduler", ()))
        states = [host.get("openstack_scheduler_state", "present") for host in hosts]
        return bool(states) and set(states) == {"present"}

    @property
    def play_hosts(self) -> Hosts:
        return {name: self.variables["hostvars"][name] for name in self.variables["ansible_play_batch"]}

    def scene(self) -> Scene:
        """The play's hosts are submit hosts, which have registered their batch systems' state."""
        from .._placement.model import Model

        batch, _ = batch_state(self.description, self.play_hosts)
        for system, why in batch.silent.items():
            self._display.warning(f"{system} is left out: {why}")
        settings = max(map(shell_settings, self.play_hosts.values()), key=lambda each: each.memory_overhead)
        hypervisors = {each.name: each for each in read_hypervisors(self.cloud, self.policy) if each.runs_qemu}
        return Scene(Model(self.description), self.policy, hypervisors, batch, settings.job_memory)

    def _owners(self, projects: Mapping[str, Any]) -> dict[str, dict[str, str]]:
        """Go by the projects' ids, as Nova does."""
        owners = {}
        for project, owner in projects.items():
            if not _ID.fullmatch(project):
                domain = owner.get("domain") or "Default"
                domain = domain if _ID.fullmatch(domain) else self._identity("domains", name=domain)
                project = self._identity("projects", name=project, domain_id=domain)
            owners[project] = {key: str(owner[key]) for key in ("user", "account") if owner.get(key)}
        return owners

    def _identity(self, kind: str, **filters: str) -> str:
        for found in self.cloud.call("identity", "GET", f"/{kind}?{urlencode(filters)}")[kind]:
            return str(found["id"])
        raise BadInputError(f"openstack_compute_batch_projects: the cloud has no {kind[:-1]} {filters['name']!r}")
