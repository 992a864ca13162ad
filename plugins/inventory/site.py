"""A site description as an inventory."""

from __future__ import annotations

DOCUMENTATION = """
name: site
short_description: Make hosts and groups from a site description
version_added: 0.1.0
description:
  - Reads a site description, in compact YAML or as Grid'5000's JSON tree, and lists its nodes and servers.
  - A host has its short name, or C(NAME.SITE) if several sites use that name. Ansible connects to its full host name,
    which without a domain is the short one. Hosts that would share that name are reached by address.
  - Hosts are in the groups C(nodes) or C(servers), C(site_SITE), C(cluster_CLUSTER), C(switch_SITE_SWITCH),
    C(batch_SYSTEM) and C(hypervisor_NAME), and in those that the description lists under C(groups).
    A character that Ansible does not allow in a group's name becomes an underscore.
  - Each has the variables C(nacre_node), which is its document, C(nacre_properties), C(nacre_resources), which is its
    resource vector, C(nacre_site), C(nacre_cluster) and C(nacre_site_directory).
    Text from the description is never templated.
author: The Nacre maintainers
requirements:
  - ClusterShell, lark and netaddr on the control host. The wheel brings them; Galaxy does not.
extends_documentation_fragment:
  - ansible.builtin.constructed
options:
  plugin:
    description: Marks the file as a source for this plugin.
    type: str
    required: true
    choices: [nacre.hpc.site]
  site:
    description:
      - The description's directory. A relative path starts at this file's directory.
      - Keep the description and the inventory in separate directories, since each reads all YAML files in its own.
    type: str
    required: true
  at:
    description: A git revision or a date, in quotes, at which to read the description. By default the work tree.
    type: raw
"""

EXAMPLES = """
# inventory/nodes.yml
plugin: nacre.hpc.site
site: ../description
groups:
  gpu_nodes: nacre_properties.gpu == 'YES'
keyed_groups:
  - key: nacre_properties.rack
    prefix: rack
"""

from datetime import date
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleParserError
from ansible.plugins.inventory import BaseInventoryPlugin, Constructable

from ..module_utils._resources.accounts import expand_home
from ..module_utils._resources.errors import NacreError, explain
from ..plugin_utils._inventory.options import refuse_unknown
from ..plugin_utils._inventory.site_hosts import NODES, SERVERS, Host, hosts_of
from ..plugin_utils._site.loading import load


class InventoryModule(BaseInventoryPlugin, Constructable):  # type: ignore[misc]
    NAME = "nacre.hpc.site"

    def verify_file(self, path: str) -> bool:
        return path.endswith((".yml", ".yaml")) and bool(super().verify_file(path))

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        refuse_unknown(self._read_config_data(path), self.option_definitions)
        try:
            directory = (Path(path).parent / expand_home(self.get_option("site"))).resolve()
            description = load(directory, self._at())
        except (NacreError, OSError) as error:
            raise AnsibleParserError(explain(error)) from None
        for group in (NODES, SERVERS):
            self.inventory.add_group(group)
        for host in hosts_of(description, directory):
            self._add(host)

    def _at(self) -> str | None:
        at = self.get_option("at")
        if not isinstance(at, str | date | None):
            raise AnsibleParserError(f"put the value of `at` in quotes, since YAML reads it as {at}")
        return None if at is None else str(at)

    def _add(self, host: Host) -> None:
        for group in host.groups:
            self.inventory.add_host(host.name, self.inventory.add_group(group))
        # The inventory's own set_variable would choose a group that has the host's name.
        entry = self.inventory.get_host(host.name)
        for name, value in host.variables.items():
            entry.set_variable(name, value)
        strict = self.get_option("strict")
        if compose := self.get_option("compose"):
            self._set_composite_vars(compose, entry.get_vars(), host.name, strict)
        self._add_host_to_composed_groups(self.get_option("groups"), {}, host.name, strict)
        self._add_host_to_keyed_groups(self.get_option("keyed_groups"), {}, host.name, strict)
