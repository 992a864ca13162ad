"""What must change for a cloud to hold the description's traits, flavors and aggregates."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from functools import partial

from ...module_utils._resources.errors import UnknownError
from .._nova.scheduling import Policy
from .._site.names import fold
from .._site.rules import Flavor
from .aggregates import aggregate_changes, aggregates_of
from .api import ApiError, Cloud
from .changes import Change
from .flavors import flavor_changes, read_flavors
from .hypervisors import Hypervisor, read_hypervisors
from .traits import Traits, is_ours

_TRIES = 10


def _set_traits(cloud: Cloud, provider: str, wanted: Collection[str]) -> None:
    """Each new server and each report of nova-compute changes the provider's generation, so a conflict is retried."""
    path = f"/resource_providers/{provider}/traits"
    for left in reversed(range(_TRIES)):
        found = cloud.placement("GET", path)
        traits = sorted({*wanted, *(trait for trait in found["traits"] if not is_ours(trait))})
        try:
            cloud.placement("PUT", path, found | {"traits": traits})
            return
        except ApiError as error:
            if error.status != 409 or not left:
                raise
        except UnknownError as error:
            # Placement 13 answers 500 if the generation changes between its check and its write.
            if "concurrently updated" not in str(error) or not left:
                raise


def _trait_changes(cloud: Cloud, hypervisor: Hypervisor, wanted: set[str]) -> Iterator[Change]:
    found = set(filter(is_ours, hypervisor.traits))
    steps = (("add", wanted - found), ("remove", found - wanted))
    if words := "; ".join(f"{verb} {', '.join(sorted(traits))}" for verb, traits in steps if traits):
        yield Change(f"hypervisor {hypervisor.name}: {words}", partial(_set_traits, cloud, hypervisor.id, wanted))


def _definitions(cloud: Cloud, traits: Collection[str]) -> Iterator[Change]:
    """None is ever deleted: a server keeps its flavor's traits, and could not move if Placement did not know one."""
    known = cloud.placement("GET", "/traits?name=startswith:CUSTOM_NACRE_")["traits"]
    for trait in sorted(set(traits).difference(known)):
        yield Change(f"trait {trait}: define", partial(cloud.placement, "PUT", f"/traits/{trait}"))


def publication(
    cloud: Cloud, policy: Policy, flavors: Sequence[Flavor], properties: Sequence[str], filtered: bool
) -> tuple[list[Change], list[str]]:
    """Return changes and warnings. In this order, no flavor names a trait before the hypervisors have it."""
    hypervisors, existing = read_hypervisors(cloud, policy), read_flavors(cloud, private=True)
    places = [hypervisor.place for hypervisor in hypervisors]
    traits, changes = Traits(policy, places, flavors), list[Change]()
    for hypervisor in hypervisors:
        changes += _trait_changes(cloud, hypervisor, traits.of_place(hypervisor.place, properties))
    changes += flavor_changes(cloud, existing, flavors, traits, filtered)
    changes += aggregate_changes(cloud, aggregates_of(places))
    warnings = [
        f"no server of the flavor {flavor.name} can start: the description has no data set {name!r}"
        for flavor in existing
        for name in flavor.needs().data
        if policy.machines and name not in policy.rules.data_sets
    ]
    if policy.machines and (unknown := [each.name for each in hypervisors if not each.place.machines]):
        warnings.append(f"not described, so under no rule and closed to pinned data: {fold(unknown)}")
    return [*_definitions(cloud, traits.defined), *changes], warnings
