"""Checks of the nodes: that they are ready, large enough, and labelled as Viya expects."""

from __future__ import annotations

from ...module_utils._base.findings import Finding, failure, or_passed, passed, warning
from ...module_utils._base.objects import Object, condition, dig, entries, is_true
from ...module_utils._base.quantities import amount
from ...module_utils._base.words import count, some
from ...module_utils._kube import kinds
from ...module_utils._kube.kinds import SAS_CLASS
from .view import SiteView

_CLASSES = ("stateless", "stateful", "compute", "cas", "connect", "cascontroller", "casworker", "singlestore")
# The containers of a measured single-replica Viya request 12 CPUs and 36 GiB, before CAS, PostgreSQL and search.
_LEAST_CPU, _LEAST_GIB = 16, 64


def _taints(node: Object) -> list[Object]:
    return [taint for taint in entries(node, "spec", "taints") if taint.get("effect") != "PreferNoSchedule"]


def _is_usable(node: Object) -> bool:
    if not is_true(condition(node, "Ready")) or dig(node, "spec", "unschedulable"):
        return False
    return all(taint.get("key") == SAS_CLASS for taint in _taints(node))


def usable(listed: list[Object]) -> list[Object]:
    """The nodes that Viya's Pods can go to."""
    return [node for node in listed if _is_usable(node)]


def nodes(site: SiteView) -> Finding:
    listed = site.objects(kinds.NODES)
    unready = [node["metadata"]["name"] for node in listed if not is_true(condition(node, "Ready"))]
    if len(unready) == len(listed):
        names = f" ({some(unready)})" if unready else ""
        return failure(
            f"The cluster has no ready node{names}.", "Bring up a node; on a private EKS, run eks_preflight."
        )
    if unready:
        return warning(f"Not ready: {some(unready)}.", "See kubectl describe node.")
    return passed(f"{count(len(listed), 'node')}, all ready.")


def capacity(site: SiteView) -> Finding:
    fit = usable(site.objects(kinds.NODES))
    cpu = sum(amount(dig(node, "status", "allocatable", "cpu")) or 0 for node in fit)
    memory = sum(amount(dig(node, "status", "allocatable", "memory")) or 0 for node in fit)
    have = f"The nodes that Viya can use have {float(cpu):.0f} CPUs and {float(memory) / 2**30:.0f} GiB allocatable"
    if cpu < _LEAST_CPU or memory < _LEAST_GIB * 2**30:
        return warning(
            f"{have}; the smallest Viya needs about {_LEAST_CPU} and {_LEAST_GIB}.",
            "Add nodes, unless the pools scale up by themselves.",
        )
    return passed(f"{have}.")


def _takes_services(node: Object) -> bool:
    return all(taint.get("value") in ("stateless", "stateful") for taint in _taints(node))


def workload_classes(site: SiteView) -> list[Finding]:
    """Only ever a warning, since a pool may have scaled to zero."""
    listed = site.objects(kinds.NODES)
    fit = usable(listed)
    problems = []
    for node in listed:
        label = dig(node, "metadata", "labels", SAS_CLASS)
        tainted = [taint.get("value") for taint in _taints(node) if taint.get("key") == SAS_CLASS]
        is_misspelt = any(value and value not in _CLASSES for value in (label, *tainted))
        if is_misspelt or (tainted and label not in tainted):
            taint = some(map(str, tainted)) or "missing"
            text = (
                f"On {node['metadata']['name']}, "
                f"the {SAS_CLASS} label is {label or 'missing'} and the taint is {taint}."
            )
            problems.append(warning(text, f"Give both the same value, one of {', '.join(_CLASSES[:4])}."))
    labelled = {str(dig(node, "metadata", "labels", SAS_CLASS)) for node in fit}
    lacking = []
    if site.settings.V4_WORKLOAD_ORCHESTRATOR_ENABLED and "compute" not in labelled:
        lacking.append("compute")
    if site.settings.V4_CFG_ENABLE_CAS and labelled.isdisjoint({"cas", "cascontroller", "casworker"}):
        lacking.append("cas")
    if lacking:
        problems.append(
            warning(
                f"No usable node is labelled {SAS_CLASS}={' or '.join(lacking)}.",
                "Label some, unless such a pool scales up from zero.",
            )
        )
    if not any(map(_takes_services, fit)):
        problems.append(
            warning("Every node has a taint that Viya's services do not tolerate.", "Add a stateless or stateful pool.")
        )
    return or_passed(problems[:5], "The nodes' classes and taints suit Viya.")
