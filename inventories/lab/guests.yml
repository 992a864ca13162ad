---
plugin: nacre.hpc.guests
# Molecule also reads this inventory while the lab is down. There is then no host to ask, and no hvsh here.
submit_host: "{{ 'submit' if '/run/nacre-lab/ssh_config' is file else '' }}"
user: "{{ virtual_cluster_user | default('alice') }}"
ssh_args: [-F, /run/nacre-lab/ssh_config]
executable: /shared/apps/nacre/bin/hvsh
missing_ok: true
