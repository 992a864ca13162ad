"""The step of virtual_cluster.yml that chooses the submit host, the queue and the nodes. It runs once."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible.plugins.action import ActionBase

from ..module_utils._resources.errors import BadInputError, NacreError, UnknownError, explain
from ..module_utils._resources.fields import FieldError
from ..module_utils._resources.units import GIB, format_duration
from ..module_utils._shell.layers import parse_layer
from ..plugin_utils._placement.cluster_jobs import (
    Sizing,
    limits_of,
    names_resources,
    place_cluster,
    read_cluster_request,
)
from ..plugin_utils._placement.lookups import plain
from ..plugin_utils._placement.model import Model
from ..plugin_utils._placement.scan_jobs import Limits, place_scan
from ..plugin_utils._placement.scans import is_fed, read_scan, remarks_on
from ..plugin_utils._placement.submit_hosts import Hosts, batch_state, shell_settings
from ..plugin_utils._site.loading import load
from ..plugin_utils._site.names import fold


class ActionModule(ActionBase):  # type: ignore[misc]
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        variables = task_vars or {}
        hosts = {name: variables["hostvars"][name] for name in variables["ansible_play_batch"]}
        try:
            return self._choose(plain(self._task.args), hosts)
        except (NacreError, OSError, FieldError) as error:
            return {"failed": True, "msg": explain(error)}

    def _choose(self, given: Mapping[str, Any], hosts: Hosts) -> dict[str, Any]:
        """Guests that exist stay with their disks, and those that have a job stay on their nodes."""
        found = {host: variables["__found"] for host, variables in hosts.items()}
        if not (answered := [host for host in hosts if "guests" in found[host]]):
            raise UnknownError("; ".join(f"{host}: {result.get('msg')}" for host, result in found.items()))
        homes = [host for host in answered if found[host]["guests"]]
        busy = [host for host in homes if any(guest["job"] for guest in found[host]["guests"])]
        if given["state"] != "started":
            for host in () if homes else found.keys() - answered:
                raise UnknownError(f"{host} may have the guests, but did not answer: {found[host].get('msg')}")
            return {"host": (busy or homes or answered)[0], "options": {}, "msg": "Nothing is to be placed."}
        for host in found.keys() - answered:
            self._display.warning(f"{host} is left out: {found[host].get('msg')}")
        if not given["site"]:
            raise BadInputError("set hypervisor_shell_site, or use the inventory plugin nacre.hpc.site")
        directory = Path(self._loader.path_dwim(given["site"]))
        description = load(directory)
        usable = {host: hosts[host] for host in busy or homes or answered}
        state, reached = batch_state(description, usable)
        settings = max(map(shell_settings, usable.values()), key=lambda each: each.memory_overhead)
        sizes = settings.defaults | parse_layer(given["sizes"])
        sizing = Sizing(sizes["count"], sizes.get("nodes"), sizes.get("cores", 1), sizes.get("memory", GIB), settings)
        defaults = {key: sizes.get(key) for key in ("queue", "account")} | {"user": given["user"]}
        defaults["walltime"] = format_duration(sizes["walltime"]) if "walltime" in sizes else None
        request = read_cluster_request(given["request"], defaults, sizing, description, state.time)
        groups = found[(busy or homes)[0]]["spec"]["groups"] if homes else []
        fed = not names_resources(given["request"]) and is_fed(description, request.data, groups)
        result = {"scanned": list(request.data) if fed else []}
        if busy:
            message = "It has a job, and stays where it is."
            return {**result, "host": busy[0], "options": limits_of(request), "msg": message}
        remarks: list[str] = []
        if fed:
            scan = read_scan(directory, description, request.data, state, given["core_rate"])
            limits = Limits(len(groups) or sizing.nodes, parse_layer(given["sizes"]).get("cores"))
            answer, options, plan = place_scan(Model(description), request, state, sizing, scan, limits)
            remarks = remarks_on(plan, answer.walltime)
        else:
            answer, options = place_cluster(Model(description), request, state, sizing)
        host, nodes = reached[answer.submit_host or ""], fold(share.name for share in answer.shares)
        message = f"{nodes} in the queue {answer.queue} of {host}, {answer.status}: {answer.reason}"
        return {**result, "host": host, "options": options, "msg": ". ".join([message, *remarks])}
