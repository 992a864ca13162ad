"""The managed host's half of the role drift_schedule."""

from __future__ import annotations

DOCUMENTATION = """
module: _drift_schedule
short_description: Internal to the role drift_schedule
description:
  - Checks the host, then installs or removes the timer. It may change in any release; use the role.
author: The Nacre maintainers
options:
  state:
    description: Whether the timer is installed.
    type: str
    required: true
    choices: [present, absent]
  payload:
    description: The role's variables, as JSON. The action plugin supplies it.
    type: str
  own_executable:
    description: Where C(nacre) would be beside the Python that runs Ansible. The action plugin supplies it.
    type: str
    default: ""
"""

EXAMPLES = """
- name: Install the timer through the role
  ansible.builtin.import_role:
    name: nacre.hpc.drift_schedule
"""

RETURN = """
changes:
  description: What was changed, or in check mode would be.
  returned: success
  type: list
  elements: str
"""

import json
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._drift_schedule.installation import Installation
from ..module_utils._drift_schedule.settings import read_variables
from ..module_utils._outcome import conclude


def _converge(given: dict[str, Any], check_mode: bool) -> dict[str, Any]:
    if given["state"] == "absent":
        return Installation().remove(check_mode=check_mode)
    settings, channels = read_variables(json.loads(given["payload"]))
    return Installation().install(settings, channels, given["own_executable"], check_mode=check_mode)


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "state": {"type": "str", "required": True, "choices": ["present", "absent"]},
            "payload": {"type": "str", "no_log": True},
            "own_executable": {"type": "str", "default": ""},
        },
        supports_check_mode=True,
    )
    conclude(module, lambda: _converge(module.params, module.check_mode))


if __name__ == "__main__":
    main()
