---
- name: Apply the baseline
  hosts: "{{ 'baseline' if 'baseline' in __site_groups else '!all' }}"
  tags: [baseline]
  # Ansible validates a role's variables whatever --tags says, so a role that it leaves out gets no hosts.
  vars: &choice
    __site_tags: [baseline, drift_schedule, flow_control, hardware, hypervisor_shell, monitoring, netboot, node_check,
                  node_features, openstack_compute, openstack_publish, openstack_scheduler, publish, slurm_topology]
    __site_asked: "{{ ansible_run_tags | default(['all']) | list }}"
    # Any other tag may be on an import of this playbook, and then chooses every play.
    __site_left_out: "{{ __site_tags | difference(__site_asked) if __site_asked is subset(__site_tags) else [] }}"
    # Naming a group that does not exist would give a warning.
    __site_groups: "{{ groups | default([]) | list | difference(__site_left_out) }}"
  gather_facts: false
  become: true
  # A file that is written but not read would look right to the next run.
  force_handlers: true
  roles:
    - nacre.hpc.baseline

- name: Install the hypervisor shell
  hosts: "{{ '!all' if 'hypervisor_shell' in __site_left_out else 'hypervisor_shell' }}"
  tags: [hypervisor_shell]
  vars: *choice
  # The role needs no facts, and gathering them fails where the system's Python is too old.
  gather_facts: false
  roles:
    - nacre.hpc.hypervisor_shell

- name: Install the node check
  hosts: "{{ '!all' if 'node_check' in __site_left_out else 'node_check' }}"
  tags: [node_check]
  vars: *choice
  gather_facts: false
  become: true
  roles:
    - nacre.hpc.node_check

- name: Publish the description as the batch system's features
  hosts: "{{ 'node_features' if 'node_features' in groups | default([]) else '!all' }}"
  tags: [node_features, publish]
  gather_facts: false
  become: true
  tasks:
    - name: Publish properties as features
      nacre.hpc.node_features:
        properties: "{{ node_features_properties | default(omit) }}"
        prefix: "{{ node_features_prefix | default(omit) }}"
        where: "{{ node_features_where | default(omit) }}"
        batch_system: "{{ node_features_batch_system | default(omit) }}"

- name: Publish the description as Slurm's topology
  hosts: "{{ 'slurm_topology' if 'slurm_topology' in groups | default([]) else '!all' }}"
  tags: [slurm_topology, publish]
  gather_facts: false
  become: true
  tasks:
    - name: Write topology.conf
      nacre.hpc.slurm_topology:
        interface: "{{ slurm_topology_interface | default(omit) }}"
        where: "{{ slurm_topology_where | default(omit) }}"

- name: Join hypervisors and batch clusters to the cloud
  hosts: "{{ 'openstack_compute' if 'openstack_compute' in __site_groups else '!all' }}"
  tags: [openstack_compute]
  vars: *choice
  gather_facts: false
  become: true
  roles:
    - nacre.hpc.openstack_compute

- name: Control the flows on Open vSwitch
  hosts: "{{ 'flow_control' if 'flow_control' in __site_groups else '!all' }}"
  tags: [flow_control]
  vars: *choice
  gather_facts: false
  become: true
  roles:
    - nacre.hpc.flow_control

- name: Extend Nova's scheduler
  hosts: >-
    {{ 'openstack_scheduler'
       if 'openstack_scheduler' in (groups | default([]) if 'publish' in __site_asked else __site_groups) else '!all' }}
  tags: [openstack_scheduler, publish]
  vars: *choice
  gather_facts: false
  become: true
  roles:
    - nacre.hpc.openstack_scheduler

- name: Publish the description to the cloud
  hosts: "{{ 'openstack_compute' if 'openstack_compute' in groups | default([]) else '!all' }}"
  gather_facts: false
  tags: [openstack_publish, publish]
  tasks:
    - name: Publish traits, aggregates and flavors
      nacre.hpc.openstack_publish:
        properties: "{{ openstack_publish_properties | default(omit) }}"
        state: "{{ openstack_publish_state | default(omit) }}"
      when: openstack_cloud is defined and nacre_site_directory is defined
      run_once: true # noqa: run-once[task]

- name: Monitor the site
  hosts: >-
    {{ '!all' if 'monitoring' in __site_left_out
       else ['monitoring', 'monitoring_server'] | select('in', __site_groups) | join(':') or '!all' }}
  tags: [monitoring]
  vars: *choice
  gather_facts: false
  become: true
  force_handlers: true
  roles:
    - nacre.hpc.monitoring

- name: Schedule drift runs
  hosts: "{{ 'drift_schedule' if 'drift_schedule' in __site_groups else '!all' }}"
  tags: [drift_schedule]
  vars: *choice
  gather_facts: false
  become: true
  roles:
    - nacre.hpc.drift_schedule

- name: Serve DHCP, DNS and the installer
  hosts: "{{ 'netboot' if 'netboot' in __site_groups else '!all' }}"
  tags: [netboot]
  vars: *choice
  gather_facts: false
  become: true
  roles:
    - nacre.hpc.netboot
