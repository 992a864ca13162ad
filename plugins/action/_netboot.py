"""The control host's half of the role netboot: it generates the server's files."""

from __future__ import annotations

import base64
import json
from pathlib import Path
from typing import Any

from ..module_utils._resources.accounts import expand_home
from ..plugin_utils._host_action import HostAction
from ..plugin_utils._netboot.addresses import address_book, described_records
from ..plugin_utils._netboot.formats import Loaders
from ..plugin_utils._netboot.server import firewall_ports, server_files
from ..plugin_utils._netboot.settings import KEYS, ROLE, read_settings
from ..plugin_utils._site.loading import load


class ActionModule(HostAction):
    def act(self, task_vars: dict[str, Any]) -> dict[str, Any]:
        variables = {key: self._templar.template(task_vars.get(f"{ROLE}_{key}")) for key in KEYS}
        directory, site = (self._templar.template(task_vars.get(key)) for key in ("nacre_site_directory", "nacre_site"))
        described = []
        if directory and site:
            description = load(Path(directory))
            described = described_records(description, site)
            variables["domain"] = variables["domain"] or description.sites[site].document.get("domain")
        settings = read_settings(variables)
        book = address_book(settings, described, task_vars["inventory_hostname_short"])
        own_space = Path(directory or task_vars["playbook_dir"], expand_home(settings.config_space))
        loaders = Loaders(**self._task.args["loaders"])
        files = server_files(book, settings, loaders, own_space if settings.config_space else None)
        payload = json.dumps({str(path): base64.b64encode(content).decode() for path, content in files.items()})
        result = dict(self._execute_module("nacre.hpc._netboot", {"payload": payload}, task_vars=task_vars))
        return {**result, "firewall_ports": firewall_ports(settings) if result.get("firewalld") else []}
