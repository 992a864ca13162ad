"""Log in to vCenter, and look for the cluster and a datastore as Nova's driver will."""

from __future__ import annotations

import json
import re
import socket
import ssl
import sys
from http.client import HTTPException
from typing import Any

from pyVim.connect import Disconnect, SmartConnect
from pyVmomi import vim

_VARIABLE = "openstack_compute_vcenter"
_DATASTORE_TYPES = ("VMFS", "NFS", "NFS41", "vsan")


def _fault(summary: Any, pattern: str | None) -> str | None:
    if pattern and not re.match(pattern, summary.name):
        return f"does not match {_VARIABLE}_datastores"
    if not summary.accessible:
        return "is not accessible"
    if summary.maintenanceMode not in (None, "normal"):
        return "is in maintenance"
    return None if summary.type in _DATASTORE_TYPES else f"has the type {summary.type}"


def _check_inventory(content: Any, name: str, pattern: str | None) -> str | None:
    if content.about.apiType != "VirtualCenter":
        return "this is an ESXi host, and Nova's driver needs the vCenter that manages it"
    view = content.viewManager.CreateContainerView(content.rootFolder, [vim.ClusterComputeResource], True)
    clusters = {cluster.name: cluster for cluster in view.view}
    if name not in clusters:
        return f"there is no cluster {name}; this user sees {', '.join(sorted(clusters)) or 'none'}"
    summaries = [datastore.summary for datastore in clusters[name].datastore]
    faults = {summary.name: _fault(summary, pattern) for summary in summaries}
    if None in faults.values():
        return None
    reasons = ", ".join(f"{datastore} {fault}" for datastore, fault in sorted(faults.items()))
    return f"the cluster {name} has no datastore that Nova can use: {reasons or 'it has none'}"


def check(
    host: str, port: int, user: str, password: str, cluster: str, datastores: str | None, ca_certificate: str | None
) -> str | None:
    context = ssl.create_default_context(cadata=ca_certificate)
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # vCenter's own authority does not pass it
    socket.setdefaulttimeout(60)
    try:
        session = SmartConnect(host=host, port=port, user=user, pwd=password, sslContext=context)
    except ssl.SSLCertVerificationError as error:
        return f"its certificate does not verify: {error.verify_message}; see {_VARIABLE}_ca_certificate"
    except (vim.fault.InvalidLogin, vim.fault.NoPermission):
        return f"it refused the user {user}; see {_VARIABLE}_user and {_VARIABLE}_password"
    except (OSError, HTTPException) as error:
        return f"cannot reach port {port} from this host: {error}"
    try:
        return _check_inventory(session.RetrieveContent(), cluster, datastores)
    finally:
        Disconnect(session)


if __name__ == "__main__":
    problem = check(**json.load(sys.stdin))
    print(json.dumps({"problems": [problem] if problem else [], "warnings": []}))
