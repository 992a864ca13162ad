"""`nacre choose` as a lookup."""

from __future__ import annotations

DOCUMENTATION = """
name: choose
short_description: Choose the environment for a job by time, energy and money
version_added: 0.1.0
description:
  - Compares the description's batch and Kubernetes clusters for a job, and returns what C(nacre choose --json) prints.
    Nothing is submitted.
  - A job that no environment takes is no error. Look at the answer's C(status).
author: The Nacre maintainers
extends_documentation_fragment:
  - nacre.hpc.lookups
options:
  _terms:
    description:
      - Job definitions, each answered by itself.
      - One is a mapping with keys such as C(name), C(cores), C(memory), C(walltime), C(data) and C(deadline).
    type: list
    elements: dict
    required: true
  now:
    description:
      - The present, as a date and time or as seconds since the epoch.
      - By default the time at which O(state) was read. Without O(state), it is required.
    type: raw
  user:
    description: Whose jobs they are, for forecasts and rules. By default the user who runs Ansible.
    type: str
  history:
    description:
      - The directory with the finished jobs and the model that forecasts rest on. A relative path starts at the
        playbook's directory.
      - By default the one that C(nacre) uses.
    type: str
"""

EXAMPLES = """
- name: Read each environment's state, on its submit host
  nacre.hpc.batch_state_info:
    submit_host: "{{ item.key }}"
    batch_system: "{{ item.value }}"
  delegate_to: "{{ item.key }}"
  loop: "{{ {'login1': 'slurm', 'kube1': 'kubernetes'} | dict2items }}"
  register: readings

- name: Choose where the job should run
  ansible.builtin.set_fact:
    choice: "{{ lookup('nacre.hpc.choose', job, state=readings.results | map(attribute='state')) }}"
  vars:
    job: {name: align, cores: 16, memory: 32G, walltime: 2h}
"""

RETURN = """
_list:
  description: An answer for each job.
  type: list
  elements: dict
  contains:
    status:
      description: One of V(now), V(later), V(never) and V(unknown).
      type: str
    environment:
      description: The chosen one's name, or null.
      type: str
    reason:
      description: Why, in words.
      type: str
    options:
      description:
        - The environments from best to worst, each with its C(environment), C(system), C(verdict), C(reason), C(start),
          C(submit_host), C(queue), C(load), C(score) and the forecast's C(basis).
        - C(wait), C(runtime), C(runtime_bound) and C(walltime) are in seconds, C(energy) is in kWh, and C(money) is in
          the currency.
      type: list
      elements: dict
    weights:
      description: The description's weights.
      type: dict
    currency:
      description: The description's currency, or null.
      type: str
    notes:
      description: The terms that could not count, in words.
      type: list
      elements: str
"""

from typing import Any

from ..module_utils._resources.accounts import login_name
from ..module_utils._resources.errors import BadInputError
from ..plugin_utils._choice.chooser import Chooser
from ..plugin_utils._choice.uses import Uses
from ..plugin_utils._history import History
from ..plugin_utils._placement.lookups import SiteLookup, plain
from ..plugin_utils._placement.state import State
from ..plugin_utils._site.model import Description
from ..plugin_utils._submission.definition import read_definition


class LookupModule(SiteLookup):
    def look_up(self, terms: list[Any], description: Description, state: State | None) -> list[Any]:
        now = self.present(description, state)
        if not terms or not all(isinstance(term, dict) for term in terms):
            raise BadInputError("expected a job definition, such as {'name': 'align', 'cores': 16, 'walltime': '2h'}")
        chooser, directory = Chooser(description), self.get_option("history")
        uses = Uses(History.find(directory and self._loader.path_dwim(directory)), chooser.environments)
        answers = []
        for term in terms:
            job = read_definition(term, description, now, plain(self.get_option("user")) or login_name())
            comparison = chooser.compare(
                job.request, uses.of(job.as_job(now)), state, now=now, deadline=job.deadline, only=job.environments
            )
            answers.append(plain(comparison.to_json()))
        return answers
