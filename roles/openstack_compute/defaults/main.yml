---
openstack_compute_state: present
openstack_compute_hypervisor: "{{ nacre_node.hypervisor | default('auto', true) }}"
openstack_compute_user: nova
openstack_compute_project: service
openstack_compute_domain: Default
openstack_compute_interface: internal
openstack_compute_api_tls: true
openstack_compute_transport_tls: true
openstack_compute_datapath: system
openstack_compute_cpu_model: Nehalem
openstack_compute_migration_port: 8022
openstack_compute_nova_manage_command: [nova-manage]
openstack_compute_timeout: 10m
openstack_compute_vcenter_port: 443
openstack_compute_batch_port: 22
openstack_compute_batch_walltime: 1d
openstack_compute_batch_poll_interval: 30s
openstack_compute_xen_directory: /var/lib/hvsh
