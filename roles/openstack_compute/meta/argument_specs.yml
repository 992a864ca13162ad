---
argument_specs:
  main:
    short_description: Join a hypervisor or a batch cluster to an existing OpenStack cloud
    description:
      - >-
        The role installs nova-compute and Neutron's Open vSwitch agent, pins the host's identity, and waits until the
        cloud can schedule to it. It can also empty the host and retire it.
      - >-
        It needs root on Debian 13, and a cloud with Nova 31 and ML2/OVS whose APIs and message queue the host can
        reach. It needs no login on the controllers. It checks the host and the cloud before it changes either, and
        supports check mode and diff.
    author: The Nacre maintainers
    examples: |
      - name: Join the cloud
        hosts: openstack_compute
        gather_facts: false
        become: true
        roles:
          - role: nacre.hpc.openstack_compute
            openstack_compute_auth_url: https://cloud.example.org:5000/v3
            openstack_compute_password: "{{ vault_nova_password }}"
            openstack_compute_transport_url: "{{ vault_transport_url }}"
    options:
      openstack_compute_state:
        type: str
        choices: [present, empty, absent]
        default: present
        description: >-
          V(empty) disables the compute service and migrates its servers away, and V(present) enables it again.
          V(absent) empties the host, then removes it from the cloud, and the role's files from it. Packages stay.
      openstack_compute_hypervisor:
        type: str
        choices: [auto, kvm, qemu, batch, xen, esxi]
        description: >-
          By default the description's C(hypervisor), or else V(auto), which keeps what the host joined with.
          On a new host V(auto) means V(esxi) if a vCenter is set, V(xen) in a Xen control domain, V(kvm) where that
          works, and otherwise V(qemu).
      openstack_compute_auth_url:
        type: str
        required: true
        description: Keystone's address.
      openstack_compute_user:
        type: str
        default: nova
        description: Nova's service user, which has the role C(admin) in its project.
      openstack_compute_password:
        type: str
        required: true
        no_log: true
        description: That user's password. Keep it in Ansible Vault.
      openstack_compute_project:
        type: str
        default: service
        description: That user's project.
      openstack_compute_domain:
        type: str
        default: Default
        description: The domain of that user and project.
      openstack_compute_region:
        type: str
        description: Needed if the catalog has several regions.
      openstack_compute_interface:
        type: str
        choices: [internal, public, admin]
        default: internal
        description: Which of the catalog's endpoints the host uses.
      openstack_compute_transport_url:
        type: str
        required: true
        no_log: true
        description: >-
          The message queue of the host's cell, as C(rabbit://USER:PASSWORD@HOST:PORT/VHOST). Keep it in Ansible Vault.
      openstack_compute_neutron_transport_url:
        type: str
        no_log: true
        description: Neutron's message queue, if it is not Nova's.
      openstack_compute_ca_certificate:
        type: str
        description: The authorities that verify the cloud's certificates, as PEM text. By default the system's.
      openstack_compute_api_tls:
        type: bool
        default: true
        description: Refuse endpoints that are not C(https). Those that are get verified either way.
      openstack_compute_transport_tls:
        type: bool
        default: true
        description: Reach the message queue over TLS.
      openstack_compute_host:
        type: str
        description: The host's name in Nova and Neutron; by default its own. It cannot change once the host has joined.
      openstack_compute_id:
        type: str
        description: >-
          The UUID of the host's compute node; by default a new one. Set it to give a reinstalled host its old place.
      openstack_compute_address:
        type: str
        description: The host's address for migrations and consoles. By default the one from which it reaches Keystone.
      openstack_compute_tunnel_address:
        type: str
        description: The host's end of the VXLAN tunnels. By default C(openstack_compute_address).
      openstack_compute_bridge_mappings:
        type: dict
        description: "The Open vSwitch bridge of each provider network: C({physnet1: br-ex}). The bridges must exist."
      openstack_compute_datapath:
        type: str
        choices: [system, netdev]
        default: system
        description: Open vSwitch's datapath. V(netdev), in user space, needs the tunnel address on such a bridge.
      openstack_compute_cpu_model:
        type: str
        default: Nehalem
        description: >-
          The processor that KVM and QEMU guests see, by libvirt's name. Set one for each group of hosts between which
          servers migrate. A host that cannot provide it is refused, with a list of those that it can.
      openstack_compute_migration_key:
        type: str
        no_log: true
        description: >-
          An ssh private key without a passphrase, shared by the KVM and QEMU hosts between which servers migrate.
          Keep it in Ansible Vault. Without it, servers can neither migrate nor be resized.
      openstack_compute_migration_port:
        type: int
        default: 8022
        description: The port of the ssh server that the role runs for migrations. It is the same on all those hosts.
      openstack_compute_vnc_url:
        type: str
        description: >-
          The cloud's noVNC page, such as C(https://cloud.example.org:6080/vnc_auto.html). Without it, guests have no
          graphical console.
      openstack_compute_nova_settings:
        type: dict
        no_log: true
        description: >-
          Further options of nova-compute, by section: C({DEFAULT: {reserved_host_memory_mb: 4096}}). They override the
          role's, except for the host's identity. A list repeats its option, and V(null) removes it.
      openstack_compute_neutron_settings:
        type: dict
        no_log: true
        description: The same for the Open vSwitch agent.
      openstack_compute_nova_manage_host:
        type: str
        description: >-
          An inventory host on which to map a new host to its cell with C(nova-manage). By default the role waits for
          the cloud's periodic discovery.
      openstack_compute_nova_manage_command:
        type: list
        elements: str
        default: [nova-manage]
        description: How to call it there, such as C([docker, exec, nova_conductor, nova-manage]).
      openstack_compute_timeout:
        type: str
        default: 10m
        description: How long to wait for registration, for the mapping, and for each migration.
      openstack_compute_vcenter_host:
        type: str
        description: For ESXi, the name or address of the vCenter that this host drives.
      openstack_compute_vcenter_port:
        type: int
        default: 443
        description: Its port.
      openstack_compute_vcenter_user:
        type: str
        description: Nova's user in vCenter.
      openstack_compute_vcenter_password:
        type: str
        no_log: true
        description: That user's password. Keep it in Ansible Vault.
      openstack_compute_vcenter_cluster:
        type: str
        description: The cluster of ESXi hosts, which becomes one hypervisor.
      openstack_compute_vcenter_datastores:
        type: str
        description: A regular expression for the start of the names of the datastores to use. By default all.
      openstack_compute_vcenter_ca_certificate:
        type: str
        description: The authorities that vCenter's certificate is verified with, as PEM text. By default the system's.
      openstack_compute_batch_cluster:
        type: str
        description: >-
          For a batch cluster or Xen, its name in the description. Each queue becomes the hypervisor C(CLUSTER-QUEUE).
      openstack_compute_batch_address:
        type: str
        description: The host on which hvsh is installed, such as the cluster's submit host.
      openstack_compute_batch_port:
        type: int
        default: 22
        description: Its ssh port.
      openstack_compute_batch_host_keys:
        type: raw
        description: Its public ssh keys, as a list or as the lines that C(ssh-keyscan) prints.
      openstack_compute_batch_key:
        type: str
        no_log: true
        description: >-
          The ssh private key, without a passphrase, whose public half is in C(hypervisor_shell_gateways) there. Keep it
          in Ansible Vault.
      openstack_compute_batch_queues:
        type: list
        elements: str
        description: The queues to offer to the cloud.
      openstack_compute_batch_projects:
        type: dict
        description: >-
          For each project that may use them, by name or id, its Unix C(user), and optionally its batch C(account), its
          C(qos), and its Keystone C(domain) if that is not C(Default).
      openstack_compute_batch_walltime:
        type: str
        default: 1d
        description: Of each of a server's jobs, or the queue's limit if that is less.
      openstack_compute_batch_poll_interval:
        type: str
        default: 30s
        description: How often the cluster is asked about the servers, once for each Unix user who has any.
      openstack_compute_xen_directory:
        type: path
        default: /var/lib/hvsh
        description: Where a Xen host that is its own gateway keeps its servers' disks and images.
