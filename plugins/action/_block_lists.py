"""The step of virtual_cluster.yml that shares out a data set's blocks among the running guests."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible.plugins.action import ActionBase

from ..module_utils._resources.errors import BadInputError, NacreError, explain
from ..module_utils._resources.fields import FieldError
from ..plugin_utils._placement.lookups import plain
from ..plugin_utils._placement.scans import block_lists, read_scan
from ..plugin_utils._placement.submit_hosts import Hosts, batch_state
from ..plugin_utils._site.loading import load


class ActionModule(ActionBase):  # type: ignore[misc]
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        variables = task_vars or {}
        # This host comes first, so that it is the one that speaks for its batch system.
        names = [variables["inventory_hostname"], *variables["ansible_play_hosts_all"]]
        hosts = {name: own for name in names if "__batch" in (own := variables["hostvars"][name])}
        try:
            return {"lists": self._lists(plain(self._task.args), hosts)}
        except (NacreError, OSError, FieldError) as error:
            return {"failed": True, "msg": explain(error)}

    def _lists(self, given: Mapping[str, Any], hosts: Hosts) -> list[dict[str, str]]:
        directory = Path(self._loader.path_dwim(given["site"]))
        description = load(directory)
        state, reached = batch_state(description, hosts)
        own, guests = next(iter(hosts)), given["cluster"]["guests"]
        keys = {node.batch_name: key for key, node in state.nodes.items() if reached.get(node.submit_host) == own}
        cores = {group["name"]: group["cores"] for group in given["cluster"]["spec"]["groups"]}
        for guest in (guest for guest in guests if guest["node"] not in keys):
            raise BadInputError(f"{guest['name']} runs on {guest['node']}, which is not described")
        scan = read_scan(directory, description, given["data"], state, given["core_rate"])
        texts, warnings = block_lists(scan, [(keys[guest["node"]], cores[guest["group"]]) for guest in guests])
        for warning in warnings:
            self._display.warning(warning)
        return [{"guest": guest["name"], "text": text} for guest, text in zip(guests, texts, strict=True)]
