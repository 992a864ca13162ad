"""The keys of an inventory source's file."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from ansible.errors import AnsibleParserError


def refuse_unknown(given: Iterable[str], known: Collection[str]) -> None:
    """Ansible would pass over a misspelt option, and use the default."""
    for key in given:
        if key not in known:
            raise AnsibleParserError(f"unknown option {key}; expected {', '.join(known)}")
