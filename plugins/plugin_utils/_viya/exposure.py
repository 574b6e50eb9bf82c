"""Whether Viya's own load balancers are as closed as the build says. SAS's tools do not undo an edit by hand."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._base.findings import Finding, failure, warning
from ...module_utils._base.objects import Object, entries, ref_of
from ...module_utils._base.words import some
from .._live import balancers
from .fit import key_of
from .live_balancers import CHECK, EXPOSED


def unapplied(built: list[Object], live_objects: list[Object]) -> list[Finding]:
    wanted = {key_of(obj): obj for obj in built}
    found: list[Finding] = []
    for live in filter(balancers.service_of, live_objects):
        # CAS's operator makes its Services from the template of their owner.
        owners = [(owner["kind"], owner["name"]) for owner in entries(live, "metadata", "ownerReferences")]
        for key in EXPOSED.keys() & {key_of(live), *owners}:
            if service := balancers.service_of(wanted.get(key)):
                found += _differences(service, live)
            elif live["kind"] == "Service":
                namespace, name = ref_of(live).namespace, ref_of(live).name
                problem = f"{ref_of(live)} still has a load balancer, though {EXPOSED[key]} is false."
                found.append(warning(problem, f"Run `kubectl delete service {name} --namespace {namespace}`."))
    return [finding._replace(id=CHECK) for finding in found]


def _differences(wanted: Object, live_object: Object) -> Iterator[Finding]:
    live, name = balancers.service_of(live_object), ref_of(live_object)
    ranges = balancers.ranges_of(wanted)
    wider = balancers.beyond(balancers.ranges_of(live), ranges) if ranges else []
    if wider:
        command = balancers.patch_command(live_object, {"spec": {"loadBalancerSourceRanges": ranges}})
        yield failure(f"{name} lets in {some(wider)}, which {balancers.RANGES} does not.", command)
    ours = balancers.making_internal(balancers.annotations_of(wanted))
    theirs = balancers.making_internal(balancers.annotations_of(live))
    if bool(ours) != bool(theirs):
        command = balancers.patch_command(live_object, {"metadata": {"annotations": ours or dict.fromkeys(theirs)}})
        fix = f"{command} It then gets a new address."
        if ours:
            yield failure(f"{name} is not internal, though the variables make it private.", fix)
        else:
            yield warning(f"{name} stays internal, though the variables make it public.", fix)
