"""The flags that describe guests, and the layers that they make."""

from __future__ import annotations

import argparse
import shlex
from collections.abc import Iterable
from pathlib import Path

from ..._resources.errors import BadInputError
from ..._resources.fields import FieldError
from ..layer_files import inline_user_data, read_layer, read_text
from ..layers import Layer, parse_layer
from ..session import Session
from ..spec import Spec, resolve
from ..templates import Templates

# Key: flag, placeholder, help. Those that end in "repeatable" collect a list.
_FLAGS = {
    "image": ("--image", "NAME", "the base image; see `hvsh image list`"),
    "template": ("--template", "NAME", "start from a template; see `hvsh template list`"),
    "cores": ("--cores", "N", "virtual CPUs of each guest"),
    "memory": ("--memory", "SIZE", "memory of each guest, such as 8G"),
    "disk": ("--disk", "SIZE", "disk of each guest; by default the image's size"),
    "count": ("--count", "N", "make a virtual cluster of N guests"),
    "nodes": ("--nodes", "N", "spread the guests over N nodes; by default the scheduler packs them"),
    "hosts": ("--hosts", "NODES", "each guest's node, such as node1,node1,node[2-3]"),
    "gpus": ("--gpus", "N", argparse.SUPPRESS),
    "walltime": ("--walltime", "TIME", "the job's time limit, such as 2h or 2:00:00"),
    "lifetime": ("--lifetime", "TIME", "go on from job to job for this long, such as 7d; 0s ends with the job"),
    "scavenger": ("--scavenger", "", "use only nodes that other jobs leave idle, and go on after each preemption"),
    "boot_timeout": ("--boot-timeout", "TIME", "give up if a guest takes longer to accept a login"),
    "queue": ("--queue", "NAME", "the queue or partition"),
    "account": ("--account", "NAME", "the account to charge"),
    "qos": ("--qos", "NAME", "the quality of service"),
    "constraint": ("--constraint", "EXPR", "node features, in the batch system's syntax"),
    "where": ("-p --property", "EXPR", 'use only nodes that meet a condition, such as "memnode > 65536"; repeatable'),
    "data": ("--data", "NAME", "a data set of the site that the guests will use; repeatable"),
    "reservation": ("--reservation", "NAME", "run in this advance reservation"),
    "native": ("--native", "OPTIONS", "other options for the batch system; repeatable"),
    "user": ("--user", "NAME", "the login in the guest; by default your own"),
    "ssh_keys": ("--ssh-key", "FILE", "further public keys to authorise; repeatable"),
    "user_data_file": ("--user-data", "FILE", "a cloud-config file or script for the first boot; repeatable"),
    "shares": ("--share", "DIR[:/GUEST_DIR]", "mount a directory of the node in the guests; repeatable"),
}
ALL_KEYS = tuple(_FLAGS)
QUEUE_KEYS = ("account", "qos", "constraint", "native")
# Not `data`: a guest takes what it has read along.
MOVE_KEYS = ("queue", "scavenger", "walltime", *QUEUE_KEYS, "nodes", "hosts", "where", "reservation")
RESTART_KEYS = ("cores", "memory", "gpus", "lifetime", "boot_timeout", *MOVE_KEYS, "data")


def add_flags(parser: argparse.ArgumentParser, keys: Iterable[str]) -> None:
    for key in keys:
        flag, placeholder, text = _FLAGS[key]
        if not placeholder:
            parser.add_argument(flag, dest=f"key_{key}", help=text, action=argparse.BooleanOptionalAction)
            continue
        action = "append" if text.endswith("repeatable") else "store"
        parser.add_argument(*flag.split(), dest=f"key_{key}", metavar=placeholder, help=text, action=action)


def flag_layer(arguments: argparse.Namespace) -> Layer:
    typed = {key: value for key in _FLAGS if (value := getattr(arguments, f"key_{key}", None)) is not None}
    if "ssh_keys" in typed:
        lines = [line.strip() for name in typed["ssh_keys"] for line in read_text(Path(name)).splitlines()]
        if any("PRIVATE KEY" in line for line in lines):
            raise BadInputError("--ssh-key: this is a private key; give its .pub file")
        typed["ssh_keys"] = [line for line in lines if line and not line.startswith("#")]
    try:
        if "native" in typed:
            typed["native"] = [word for text in typed["native"] for word in shlex.split(text)]
        return inline_user_data(parse_layer(typed), Path())
    except FieldError as error:
        raise BadInputError(f"{_FLAGS[error.path[0]][0].split()[0]}: {error.problem}") from None
    except ValueError as error:
        raise BadInputError(f"--native: {error}") from None


def templates_of(session: Session) -> Templates:
    return Templates(session.settings.templates, session.store.root / "templates")


def requested_spec(session: Session, name: str, arguments: argparse.Namespace) -> Spec:
    from_file = read_layer(None if arguments.file == "-" else Path(arguments.file)) if arguments.file else {}
    return resolve(name, session.settings.defaults, [from_file, flag_layer(arguments)], templates_of(session).find)
