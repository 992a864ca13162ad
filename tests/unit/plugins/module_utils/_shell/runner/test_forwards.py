from types import SimpleNamespace

import pytest
from ansible_collections.nacre.hpc.plugins.module_utils._shell.runner.monitor import MonitorError
from ansible_collections.nacre.hpc.plugins.module_utils._shell.runner.qemu_process import list_forwards

TABLE = "  TCP[HOST_FORWARD]  12       127.0.0.1 40123       10.0.2.15    22     0     0\n"


def qemu_with(replies):
    def execute(command, _arguments=None):
        if command not in replies:
            raise MonitorError(f"QEMU refused {command}: The command {command} has not been found")
        return replies[command]

    return SimpleNamespace(execute=execute)


@pytest.mark.parametrize(
    "replies", [{"human-monitor-command": TABLE}, {"x-query-usernet": [{"hub-name": "nat", "info": TABLE}]}]
)
def test_forwards_are_listed_with_or_without_the_human_monitor(replies):
    assert list_forwards(qemu_with(replies)) == TABLE


def test_a_silent_qemu_is_not_asked_again():
    def execute(command, _arguments=None):
        raise MonitorError(f"QEMU did not answer {command}")

    with pytest.raises(MonitorError, match="did not answer human-monitor-command"):
        list_forwards(SimpleNamespace(execute=execute))
