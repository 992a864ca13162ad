"""Hands the variables of the role drift_schedule to its module, so that no secret is among the task's arguments."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

from ansible.plugins.action import ActionBase

from ..module_utils._drift_schedule.settings import KEYS, ROLE


class ActionModule(ActionBase):  # type: ignore[misc]
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        task_vars = task_vars or {}
        arguments = {"state": self._task.args["state"]}
        if arguments["state"] == "present":
            variables = {key: self._templar.template(task_vars.get(f"{ROLE}_{key}")) for key in KEYS}
            arguments["payload"] = json.dumps(variables, default=str)
            arguments["own_executable"] = str(Path(sys.executable).with_name("nacre"))
        try:
            return dict(self._execute_module("nacre.hpc._drift_schedule", arguments, task_vars=task_vars))
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)
