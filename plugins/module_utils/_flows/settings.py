"""What the role leaves on a host for its flow control."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._resources import fields
from .._resources.documents import DamagedError, read_document
from .._resources.errors import BadInputError
from .._resources.units import format_rate, parse_rate

PROGRAM = "nacre-flow-control"
SETTINGS_FILE = Path("/etc/nacre/flow-control.json")
RUN_DIRECTORY = Path("/run/nacre-flow-control")
STATUS_NAME = "status.json"
#: Each `*.json` in it has `floors` as the settings do, and is read at every sample.
FLOORS_DIRECTORY = Path("/etc/nacre/flow-control.floors")

SLOWEST, FASTEST = 10**3, 10**13


@dataclass(frozen=True)
class Settings:
    observe_only: bool = False
    #: Shell patterns for guests' ports, beside those that have an `iface-id`.
    guest_ports: Sequence[str] = ()
    #: Shell patterns for the ports that lead off the host. By default, every network device that is not a guest's.
    uplinks: Sequence[str] = ()
    #: Bits per second. By default, the sum of what the uplinks report.
    link_rate: int | None = None
    #: Percent of the capacity in any dimension.
    threshold: int = 85
    #: Percent of an equal share of the switch.
    minimum_share: int = 20
    #: Bits per second, by a port's name, `iface-id`, `vm-uuid`, `vm-id` or `attached-mac`.
    floors: Mapping[str, int] = field(default_factory=dict)
    #: Seconds between samples.
    interval: int = 1
    #: Seconds for which a limit must have been needless before it is lifted.
    hold: int = 10
    metrics_file: str | None = None

    @property
    def lease(self) -> int:
        """Seconds after which a limit that was not renewed lapses."""
        return 4 * self.interval + 2


def rate(value: Any) -> int:
    """Return bits per second, from a number of them or from text such as `1 Gb/s`."""
    typed = fields.line(value)
    bits = int(typed) if typed.isdecimal() else parse_rate(typed)
    if not SLOWEST <= bits <= FASTEST:
        raise ValueError(f"expected {format_rate(SLOWEST)} to {format_rate(FASTEST)}, but found {format_rate(bits)}")
    return bits


parse_floors = fields.mapping_of(fields.line, rate)
PERCENTAGES = {"threshold": fields.number(10, 100), "minimum_share": fields.number(1, 100)}
_SCHEMA: dict[str, fields.Parser] = {
    "observe_only": fields.flag,
    "guest_ports": fields.list_of(fields.line),
    "uplinks": fields.list_of(fields.line),
    "link_rate": rate,
    **PERCENTAGES,
    "floors": parse_floors,
    "interval": fields.number(1, 60),
    "hold": fields.number(1, 3600),
    "metrics_file": fields.matching(r"/.*\.prom", "an absolute path that ends in .prom"),
}


def parse_settings(document: Mapping[str, Any]) -> Settings:
    """Raise `FieldError`, which names the key."""
    return Settings(**fields.section(_SCHEMA)(document))


def load_settings(path: Path) -> Settings:
    try:
        return parse_settings(read_document(path))
    except FileNotFoundError:
        raise BadInputError(f"{path} is missing: run the role nacre.hpc.flow_control") from None
    except fields.FieldError as error:
        raise BadInputError(f"{path}: {error}") from None
    except DamagedError as error:
        raise BadInputError(str(error)) from None
