"""The limits in force: a bucket on each limited port. Nothing is written into the switch."""

from __future__ import annotations

import errno
from collections.abc import Callable, Mapping

from .bucket import Bucket
from .switch import Port

#: XDP links came with 5.9, and from 5.11 their memory no longer counts against RLIMIT_MEMLOCK.
OLDEST_KERNEL = (5, 11)
_TAKEN = "it has another XDP program"
_UNSUPPORTED = "limits need Linux {}.{} with bpf(2)".format(*OLDEST_KERNEL)
_FORBIDDEN = "limits need root, and a container must allow bpf(2), CAP_BPF, CAP_NET_ADMIN and CAP_PERFMON"
_CAUSES = {
    errno.EBUSY: _TAKEN,
    errno.EEXIST: _TAKEN,
    errno.EPERM: _FORBIDDEN,
    errno.EACCES: _FORBIDDEN,  # without CAP_PERFMON, the verifier refuses to subtract a packet's start from its end
    errno.EINVAL: _UNSUPPORTED,
    errno.ENOSYS: _UNSUPPORTED,
}


class Limits:
    def __init__(self, attach: Callable[[str], Bucket] = Bucket) -> None:
        self._attach = attach
        self._buckets: dict[Port, Bucket] = {}
        self._dropped_earlier = 0
        #: Bits per second.
        self.in_force: dict[Port, int] = {}

    @property
    def dropped(self) -> int:
        """A running total of packets."""
        return self._dropped_earlier + sum(bucket.dropped for bucket in self._buckets.values())

    def apply(self, rates: Mapping[Port, int], until: float) -> list[str]:
        """Return what failed. One port's failure does not hold up the others."""
        for port, bucket in [*self._buckets.items()]:
            if port not in rates or not bucket.is_attached():
                self._buckets.pop(port).close()
                self._dropped_earlier += bucket.dropped
        problems = []
        for port, rate in rates.items():
            try:
                if port not in self._buckets:
                    self._buckets[port] = self._attach(port.name)
                self._buckets[port].set(rate, until)
            except OSError as error:
                cause = f"; {_CAUSES[error.errno]}" if error.errno in _CAUSES else ""
                problems.append(f"{port.name} cannot be limited: {error.strerror or error}{cause}")
        self.in_force = {port: rates[port] for port in self._buckets}
        return problems
