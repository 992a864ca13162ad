"""The control host's half of the playbook bootstrap: it turns the probes of all hosts into description files."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible.module_utils.common.validation import check_type_bool, check_type_dict
from ansible.plugins.action import ActionBase

from ..module_utils._resources.accounts import expand_home
from ..module_utils._resources.errors import BadInputError, NacreError, explain
from ..plugin_utils._site.bootstrap import Host, Plan, plan_bootstrap, write_plan
from ..plugin_utils._site.names import fold
from ..plugin_utils._site.probe_sources import why_failed


class ActionModule(ActionBase):  # type: ignore[misc]
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        assert task_vars
        variables = {str(name): task_vars["hostvars"][name] for name in task_vars["ansible_play_hosts_all"]}
        try:
            directory = expand_home(self._task.args["directory"]).absolute()
            plan = plan_bootstrap(directory, [_host(name, own) for name, own in variables.items()])
            if not self._task.check_mode:
                write_plan(directory, plan)
        except (NacreError, OSError) as error:
            return {"failed": True, "msg": explain(error)}
        for name in plan.unprobed:
            reason = why_failed(variables[name].get("__probe", {})) or "no answer"
            plan.notes[f"not described: {reason}"].append(name)
        for name in plan.added:
            if unchecked := variables[name]["__probe"].get("unchecked"):
                plan.notes[f"could not read {', '.join(unchecked)}"].append(name)
        return {
            "changed": bool(plan.files),
            "failed": not plan.added and not plan.known,
            "msg": _report(plan, directory),
            "diff": [
                {"before": "", "after": text, "after_header": str(directory / path)}
                for path, text in plan.files.items()
                if self._task.diff
            ],
        }


def _host(name: str, variables: Mapping[str, Any]) -> Host:
    try:
        server = check_type_bool(variables.get("bootstrap_server", False))
        keys = check_type_dict(variables.get("bootstrap_keys") or {})
    except TypeError:
        raise BadInputError(
            f"{name}: expected true or false in bootstrap_server, and a map in bootstrap_keys"
        ) from None
    document = variables.get("__probe", {}).get("ansible_facts", {}).get("nacre_probed")
    own_name = variables.get("__platform", {}).get("ansible_facts", {}).get("ansible_hostname", "")
    site, cluster = (str(variables.get(key) or "") for key in ("bootstrap_site", "bootstrap_cluster"))
    # Through JSON, since YAML cannot write Ansible's tagged types.
    return Host(*json.loads(json.dumps([name, document, site, cluster, server, keys, own_name], default=str)))


def _report(plan: Plan, directory: Path) -> list[str]:
    outcomes = {"added": plan.added, "already described": plan.known, **plan.notes}
    return [
        *(f"{fold(names)}: {outcome}" for outcome, names in outcomes.items() if names),
        *(f"new file: {directory / path}" for path in plan.files),
    ]
