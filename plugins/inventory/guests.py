"""Running guests as inventory hosts."""

from __future__ import annotations

DOCUMENTATION = """
name: guests
short_description: List a user's running virtual machines
version_added: 0.1.0
description:
  - Asks C(hvsh), here or over ssh on a submit host, for one user's running guests,
    and sets the variables with which any playbook reaches them. Their host keys are checked.
  - The source's file name must end in C(guests.yml) or C(guests.yaml).
  - All guests are in the group C(hvsh_guests). A virtual cluster's are also in C(hvsh_cluster_NAME),
    and those of one of its groups in C(hvsh_cluster_NAME__GROUP).
  - Each has the variables C(hvsh_name), C(hvsh_hostname), C(hvsh_cluster), C(hvsh_group), C(hvsh_image),
    C(hvsh_job), C(hvsh_node) and C(hvsh_id).
  - O(executable), O(submit_host), O(user) and O(ssh_args) may be templates over extra variables.
author: The Nacre maintainers
extends_documentation_fragment:
  - ansible.builtin.constructed
options:
  plugin:
    description: Marks the file as a source for this plugin.
    type: str
    required: true
    choices: [nacre.hpc.guests]
  executable:
    description: The installed C(hvsh). Over ssh, PATH is often that of a shell without a login, so give the full path.
    type: str
    default: hvsh
  submit_host:
    description: The host to reach over ssh. By default C(hvsh) runs on the control host.
    type: str
  user:
    description: The guests' owner, as whom to log in to O(submit_host). By default ssh chooses.
    type: str
  ssh_args:
    description: Further arguments for the ssh to O(submit_host), one word in each item.
    type: list
    elements: str
    default: []
  timeout:
    description: How long to wait for the list of guests.
    type: str
    default: 2m
  host_suffix:
    description:
      - Follows a guest's host name in the inventory, so that a guest is never taken for a real host of that name.
      - Give each source its own if several users or sites have guests of one name.
    type: str
    default: .hvsh
  key_directory:
    description:
      - Where the guests' keys are kept on the control host, in a directory of mode 0700 for each source.
        The keys of guests that no longer run are deleted at the next listing.
    type: path
    default: ~/.ansible/hvsh_keys
  missing_ok:
    description: List no guests, instead of failing, while O(executable) is not installed.
    type: bool
    default: false
"""

EXAMPLES = """
# inventory/guests.yml
plugin: nacre.hpc.guests
submit_host: login.example.org
user: alice
executable: /apps/nacre/bin/hvsh
keyed_groups:
  - key: hvsh_image
    prefix: image
"""

from itertools import pairwise
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleParserError
from ansible.plugins.inventory import BaseInventoryPlugin, Constructable

from ..module_utils._guests.client import NotInstalledError
from ..module_utils._resources.errors import BadInputError, NacreError, explain
from ..module_utils._resources.units import parse_duration
from ..plugin_utils._inventory.hosts import ALL_GUESTS, groups_of, variables_of
from ..plugin_utils._inventory.keyring import Keyring
from ..plugin_utils._inventory.options import refuse_unknown
from ..plugin_utils._inventory.source import RunningGuest, Source


class InventoryModule(BaseInventoryPlugin, Constructable):  # type: ignore[misc]
    NAME = "nacre.hpc.guests"

    def verify_file(self, path: str) -> bool:
        return path.endswith(("guests.yml", "guests.yaml")) and bool(super().verify_file(path))

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        refuse_unknown(self._read_config_data(path), self.option_definitions)
        source = self._source()
        keyring = Keyring(Path(self.get_option("key_directory")) / source.fingerprint)
        try:
            guests = self._list(source)
            keyring.keep_only(guests)
        except (NacreError, OSError) as error:
            raise AnsibleParserError(explain(error)) from None
        self.inventory.add_group(ALL_GUESTS)
        for guest in guests:
            self._add(guest, variables_of(guest, source, keyring))

    def _source(self) -> Source:
        self.templar.available_variables = self._vars
        executable, host, user, ssh_args = (
            self.templar.template(self.get_option(key)) for key in ("executable", "submit_host", "user", "ssh_args")
        )
        return Source(str(executable), str(host or ""), str(user or ""), tuple(map(str, ssh_args)))

    def _timeout(self) -> int:
        try:
            return parse_duration(self.get_option("timeout"))
        except ValueError as error:
            raise BadInputError(f"timeout: {error}") from None

    def _list(self, source: Source) -> list[RunningGuest]:
        try:
            return source.running_guests(self._timeout())
        except NotInstalledError:
            if self.get_option("missing_ok"):
                return []
            raise

    def _add(self, guest: RunningGuest, variables: dict[str, Any]) -> None:
        host = guest.hostname + self.get_option("host_suffix")
        if host in self.inventory.hosts and self.inventory.get_host(host).vars.get("hvsh_id", guest.id) != guest.id:
            raise AnsibleParserError(f"another source already lists a guest as {host}: give this one a `host_suffix`")
        groups = [self.inventory.add_group(group) for group in groups_of(guest)]
        for parent, child in pairwise(groups):
            self.inventory.add_child(parent, child)
        self.inventory.add_host(host, groups[-1])
        for name, value in variables.items():
            self.inventory.set_variable(host, name, value)
        strict = self.get_option("strict")
        self._set_composite_vars(self.get_option("compose"), variables, host, strict)
        self._add_host_to_composed_groups(self.get_option("groups"), variables, host, strict)
        self._add_host_to_keyed_groups(self.get_option("keyed_groups"), variables, host, strict)
