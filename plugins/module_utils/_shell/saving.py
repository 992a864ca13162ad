"""Turning a guest's disk into an image that has neither its keys nor its identity.

Only the guest's own kernel can edit its file system without root. So the guest boots once more, on a throw-away
layer over its disk, and cleans itself there.
"""

from __future__ import annotations

import dataclasses
import io

from .._resources.documents import temporary_beside
from .._resources.errors import RefusedError
from . import lifecycle, starting
from .disks import flatten
from .images import Image
from .records import Record
from .session import Session
from .spec import Guest

_SCRUB = r"""
systemctl stop systemd-random-seed 2>/dev/null
# The blocks of a file that is still open would not be free.
journalctl --relinquish-var 2>/dev/null
# Overwritten first, since a file system holds some free blocks back from the zeros below.
wipe() {
    for path; do
        [ ! -e "$path" ] || find "$path" -type f -exec sh -c 'for file; do
            dd if=/dev/zero of="$file" bs=4096 count=$(($(wc -c < "$file") / 4096 + 1)) conv=notrunc,fsync 2>/dev/null
        done' sh {} +
    done
    rm -rf "$@"
}
cut -d: -f6 /etc/passwd | sort -u | while read -r home; do
    [ ! -d "$home" ] || wipe "$home/.ssh" "$home"/.*_history "$home/.lesshst" "$home/.viminfo" || exit
done || exit
wipe /etc/ssh/ssh_host_* /etc/dropbear/*_host_key /var/lib/cloud/instances /var/lib/systemd/credential.secret || exit
rm -rf /etc/ssh/ssh_known_hosts /etc/hvsh /var/lib/cloud/instance /var/lib/cloud/data /var/lib/cloud/sem \
    /var/log/cloud-init* /var/log/journal/* /var/lib/systemd/random-seed \
    /var/lib/dbus/machine-id /etc/netplan/50-cloud-init.yaml /etc/udev/rules.d/70-persistent-net.rules \
    /etc/systemd/network/10-cloud-init-* /etc/NetworkManager/system-connections/cloud-init-* \
    /etc/sysconfig/network-scripts/ifcfg-eth[01] /etc/network/interfaces.d/50-cloud-init* || exit
sed -i '/ # hvsh$/d' /etc/hosts && echo localhost > /etc/hostname || exit
[ ! -e /etc/environment ] || sed -i '/^[A-Za-z_]*=eth1$/d' /etc/environment || exit
[ ! -e /etc/machine-id ] || : > /etc/machine-id || exit
sync
# Deleted files stay readable in free blocks. Zeros take no room on the host.
# ext4 would hold some back even from root, and those are the small gaps where old copies of small files lie.
for held in /sys/fs/ext4/*/reserved_clusters; do
    [ ! -w "$held" ] || echo 0 > "$held"
done
for place in / /var /home; do
    [ "$place" = / ] || mountpoint -q "$place" || continue
    blocks=$(($(stat -f -c '%f * %S' "$place") / 1048576 + 1))
    dd if=/dev/zero of="$place/.hvsh-zeros" bs=1M count="$blocks" 2>/dev/null
    sync
    dd if=/dev/zero bs=4096 count="$(stat -f -c %f "$place")" >> "$place/.hvsh-zeros" 2>/dev/null
    sync
    rm -f "$place/.hvsh-zeros"
done
sync
"""


def save_image(session: Session, record: Record, guest: Guest, name: str) -> Image:
    """Store the image without naming it yet. The guest's own disk stays as it is."""
    previous = record.latest()
    if starting.is_active(session, previous):
        raise RefusedError(f"{guest.name} is in use: `hvsh stop` it first, so that its disk is at rest")
    said = io.BytesIO()
    scrub = [*(() if previous.plan.spec.user == "root" else ("sudo", "-n")), "sh", "-c", _SCRUB]
    status = lifecycle.start(session, record, lambda spec: spec, scrub, {"stderr": said}, guest.hostname)
    start = record.latest()
    store = session.library.own
    try:
        if status:
            raise RefusedError(
                f"{guest.name} could not clean itself: {said.getvalue().decode(errors='replace').strip()}"
            )
        session.say(f"{guest.name}: writing image {name}")
        store.prepare()
        with temporary_beside(store.blobs / name) as flat:
            if start.plan.scratch == guest.hostname:
                flatten(start.scratch_disk, flat, session.settings.qemu_img)
            if start.plan.scratch != guest.hostname or record.latest().generation != start.generation:
                raise RefusedError(f"{guest.name} was started while its disk was being read; no image was made")
            image = store.take(name, flat, move=True)
    finally:
        start.scratch_disk.unlink(missing_ok=True)
    return dataclasses.replace(image, firmware=record.identity.images[guest.group.name].firmware)
