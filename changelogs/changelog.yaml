---
ancestor: null
releases:
  0.1.0:
    release_date: "2026-12-31"
    changes:
      release_summary: >-
        The first release. A team describes its site in git and verifies the nodes against it, and users run virtual
        machines and virtual clusters as ordinary jobs, with no root, daemon or scheduler setting. It
        also places and reserves work, joins OpenStack, forecasts jobs, and reports drift from git.
      major_changes:
        - The role ``hypervisor_shell`` installs, upgrades, rolls back and removes ``hvsh`` in a shared prefix.
        - The command ``hvsh`` starts, reaches and removes guests and virtual clusters, and tests a site.
        - The shell runs under Slurm, PBS, Torque, LSF, Grid Engine and OAR, or on a plain host.
        - Guests can outlive their jobs, scavenge idle nodes, and move to another node, queue or cluster.
        - The modules ``virtual_machine``, ``virtual_cluster`` and ``virtual_machine_info`` manage a user's guests.
        - The inventory plugin ``guests`` lets any playbook configure running guests.
        - The command ``nacre`` checks, compares, exports and selects from a site description, in compact YAML or
          Grid'5000's JSON, at any git revision. The inventory plugin ``site`` makes hosts and groups from it.
        - The playbook ``bootstrap`` writes a description from the hosts, and ``nacre site accept`` amends it.
        - The modules ``node_facts`` and ``node_verify`` and the playbook ``verify`` compare hardware and performance
          with the description. The role ``node_check`` does so on a timer, and can drain and resume nodes.
        - The modules ``node_features`` and ``slurm_topology`` publish properties and switches to Slurm.
        - The command ``nacre place`` and the lookups ``nodes`` and ``place`` answer requests in OAR's language or in
          YAML, under the description's rules, and explain the answer. ``hvsh`` obeys the hard rules.
        - The command ``nacre replicas`` and the lookup ``replicas`` choose the replica that serves each block of
          skewed data, so that all nodes are modelled to finish together.
        - A virtual cluster that names a data set with a ``listing`` gets its guests on the replica plan's nodes, sized
          by their share, each with its list of blocks.
        - The commands ``nacre state``, ``reserve`` and ``release`` and the modules ``batch_state_info`` and
          ``reservation`` read the batch systems and book nodes in them. A start may be a day of the week, as in
          ``-r 'Saturday 22:00'``.
        - The role ``openstack_compute`` joins KVM and QEMU hosts and batch queues to an existing OpenStack, and empties
          and retires hosts. Servers in batch jobs get Neutron ports.
        - The module ``openstack_publish`` turns the description and its hard rules into traits, aggregates and
          flavors. In the playbook ``site``, ``openstack_publish_state=absent`` removes them.
        - The role ``openstack_scheduler`` adds a filter and a weigher to Nova's scheduler.
        - The role ``flow_control`` slows the guests that fit an overloaded Open vSwitch worst, but not below the
          bandwidth that placement promised to their virtual cluster.
        - The playbook ``rebalance`` moves servers between cloud hosts and queues.
        - The command ``nacre drift``, with the playbook and the callback ``drift``, compares the whole site with git.
          The role ``drift_schedule`` runs it on a timer, tells of changes, and can repair chosen roles.
        - The command ``nacre report`` writes the morning page.
        - The roles ``baseline``, ``monitoring`` and ``netboot`` set up access, alerts and network boot. The playbooks
          ``reinstall`` and ``power`` install and switch machines.
        - The playbook ``maintenance`` rolls a change over the nodes, canary first.
        - The commands ``nacre jobs`` and ``nacre forecast`` read accounting logs, and forecast run time, CPU and
          memory.
        - The command ``nacre choose`` and the lookup ``choose`` compare batch clusters and Kubernetes for a job. The
          commands ``nacre submit``, ``follow`` and ``cancel`` and the module ``job`` run it there, and record its use.
        - The command ``nacre simulate`` replays a log over a cluster or a described centre, and compares policies.
        - The playbook ``site`` applies the roles, and ``virtual_cluster`` starts and configures a virtual cluster.
      known_issues:
        - KVM, NFS, Enterprise Linux and Open vSwitch's kernel datapath are provided for, but no test has run on them.
        - PBS, Torque and LSF are tested only against recordings and stand-in commands.
        - Nova has started no server on Xen or ESXi.
        - Guests are x86-64, and get no GPU or RDMA.
        - Energy is modelled from the description, not metered.
