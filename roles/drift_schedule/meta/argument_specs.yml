---
argument_specs:
  main:
    short_description: Compare the site with git on a timer, and say when that changes
    description:
      - >-
        The role installs a systemd timer on the control host. Each run fetches a branch or a signed tag of the site's
        repository, runs C(nacre drift) in it, writes metrics, and sends mail or calls a webhook if there is news.
      - >-
        It needs root, and a host with systemd, git and Nacre. It checks the host and the variables first, and supports
        check mode and diff, which never shows a secret.
    author: The Nacre maintainers
    examples: |
      - name: Schedule drift runs
        hosts: drift_schedule
        gather_facts: false
        become: true
        roles:
          - role: nacre.hpc.drift_schedule
            drift_schedule_repository: git@git.example.org:hpc/site.git
            drift_schedule_branch: main
            drift_schedule_arguments: [--site, description]
            drift_schedule_mail_to: [admins@example.org]
    options:
      drift_schedule_state:
        type: str
        choices: [present, absent]
        default: present
        description: V(absent) removes the timer, its settings, its checkout and its metrics. The history stays.
      drift_schedule_repository:
        type: str
        description: The site repository's URL without a login, or its absolute path on the control host. Required.
      drift_schedule_branch:
        type: str
        description: The branch to follow. Set this or C(drift_schedule_tag).
      drift_schedule_tag:
        type: str
        description: The signed tag to follow, or a pattern such as C(release-*), of which the highest version counts.
      drift_schedule_signers:
        type: list
        elements: str
        description: >-
          Public keys, each a line of an ssh C(.pub) file or an armoured OpenPGP key. One must have signed the tag.
          With a branch they are optional, and one must then have signed its last commit.
      drift_schedule_directory:
        type: str
        default: .
        description: Where in the repository the run starts, which is where Ansible looks for C(ansible.cfg).
      drift_schedule_arguments:
        type: list
        elements: str
        description: Further arguments of C(nacre drift), one word each. They are not secret.
      drift_schedule_environment:
        type: dict
        description: Variables for the run, such as C(ANSIBLE_VAULT_PASSWORD_FILE). They are not secret.
      drift_schedule_calendar:
        type: str
        default: "*-*-* 05:30"
        description: When to run, as systemd's C(OnCalendar).
      drift_schedule_time_limit:
        type: str
        default: 2h
        description: >-
          A run that takes longer is killed, and has failed. It waits up to half of this for maintenance to end.
      drift_schedule_max_age:
        type: str
        default: 27h
        description: >-
          The alert on stale runs fires when the last verdict is older. Keep it above the calendar's longest gap.
      drift_schedule_keep:
        type: str
        default: 90d
        description: Older runs are deleted from the history.
      drift_schedule_repair:
        type: list
        elements: str
        default: []
        description: The roles whose findings a run repairs.
      drift_schedule_repair_limit:
        type: int
        default: 5
        description: How many hosts one run may repair.
      drift_schedule_repair_any_cause:
        type: bool
        default: false
        description: Repair also where git changed or the cause is unknown, with no canary and no drain.
      drift_schedule_page:
        type: path
        description: Write the morning page to this file after each run.
      drift_schedule_metrics_directory:
        type: str
        description: >-
          Where node exporter's textfile collector reads. By default C(monitoring_metrics_directory), or else
          C(/var/lib/prometheus/node-exporter). The run's user must be able to write there. Empty for no metrics.
      drift_schedule_webhook_url:
        type: str
        no_log: true
        description: Post news to this URL. It is a secret, so keep it in Ansible Vault.
      drift_schedule_mail_to:
        type: list
        elements: str
        description: Mail news to these addresses.
      drift_schedule_mail_from:
        type: str
        description: The sender. By default C(nacre@) and the control host's name.
      drift_schedule_smtp_host:
        type: str
        default: localhost
        description: The mail server, as C(HOST) or C(HOST:PORT).
      drift_schedule_smtp_tls:
        type: str
        choices: [auto, starttls, implicit, none]
        default: auto
        description: V(auto) is V(implicit) on port 465, V(none) for C(localhost), and otherwise V(starttls).
      drift_schedule_smtp_user:
        type: str
        description: The login at the mail server, if it needs one.
      drift_schedule_smtp_password:
        type: str
        no_log: true
        description: Its password. It is a secret, so keep it in Ansible Vault.
      drift_schedule_user:
        type: str
        default: root
        description: >-
          The account that makes the runs. It needs to read the repository and to log in to every host unattended.
      drift_schedule_group:
        type: str
        description: The team's group, whose members may then use the history and its lock without sudo.
      drift_schedule_history:
        type: path
        default: /var/lib/nacre
        description: >-
          The history. If you change it, set C(NACRE_HISTORY) for the team too, or their runs take another lock.
      drift_schedule_executable:
        type: path
        description: >-
          The C(nacre) command. By default the one in C(/usr/local/bin) or C(/usr/bin), or else the one in Ansible's
          virtual environment. Set it if administrators have environments of their own.
