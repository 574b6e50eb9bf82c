"""Checks of the cluster. What the baseline is about to install is not missing."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._base.findings import Finding, Level, failure, or_passed, passed, skipped, warning
from ...module_utils._base.objects import Object, condition, dig, entries, is_true
from ...module_utils._base.quantities import amount
from ...module_utils._base.words import count, some
from ...module_utils._batch import kinds
from .._baseline import storage_classes as baseline_classes
from .._baseline.charts import CERT_MANAGER, CHARTS, wanted_charts
from .._baseline.values import AZURE_PROBE
from .._viya.installed import STORAGE_RECORD, frozen_storage
from .endpoint import may
from .site import Site

CLASS = "workload.sas.com/class"
_CLASSES = ("stateless", "stateful", "compute", "cas", "connect", "cascontroller", "casworker", "singlestore")
# The containers of a measured single-replica Viya request 12 CPUs and 36 GiB, before CAS, PostgreSQL and search.
_LEAST_CPU, _LEAST_GIB = 16, 64
_RBAC = "rbac.authorization.k8s.io"
_CLUSTER_WIDE = (
    "namespaces",
    "customresourcedefinitions.apiextensions.k8s.io",
    f"clusterroles.{_RBAC}",
    f"clusterrolebindings.{_RBAC}",
)
_NAMESPACED = (
    "secrets",
    "configmaps",
    "serviceaccounts",
    "services",
    "deployments.apps",
    f"roles.{_RBAC}",
    f"rolebindings.{_RBAC}",
)


def _target_namespaces(site: Site) -> list[str]:
    settings, names = site.settings, []
    if site.will_run("baseline"):
        names += [settings[f"{chart.prefix}_NAMESPACE"] for chart in wanted_charts(settings)]
    if site.will_run("viya") and settings["NAMESPACE"]:
        names += [
            settings["NAMESPACE"],
            *([settings.operator_namespace] if settings["viya_method"] == "operator" else []),
        ]
    return list(dict.fromkeys(names))


def permissions(site: Site) -> Finding:
    cluster = site.cluster
    if may(cluster, "*", "*.*"):
        return passed("This user may do everything.")
    wide = [*_CLUSTER_WIDE, *(["storageclasses.storage.k8s.io"] if site.will_run("baseline") else [])]
    places = [*((r, "") for r in wide), *((r, name) for name in _target_namespaces(site) for r in _NAMESPACED)]
    asked = [(verb, *place) for place in places for verb in ("get", "create", "patch")]
    asked += [("escalate", f"clusterroles.{_RBAC}", ""), ("bind", f"clusterroles.{_RBAC}", "")]
    answers = cluster.workers.map(lambda question: may(cluster, *question), asked)
    lacking = [
        f"{verb} {r.split('.')[0]}{f' in {ns}' if ns else ''}"
        for (verb, r, ns), yes in zip(asked, answers, strict=True)
        if not yes
    ]
    if lacking:
        return failure(
            f"This user may not {some(lacking, 6)}.", "Use a cluster administrator's kubeconfig, or grant those rights."
        )
    return passed(f"This user has the {len(asked)} rights that were asked about.")


def _taints(node: Object) -> list[Object]:
    return [taint for taint in entries(node, "spec", "taints") if taint.get("effect") != "PreferNoSchedule"]


def _usable_nodes(site: Site) -> list[Object]:
    ready = (node for node in site.objects(kinds.NODES) if is_true(condition(node, "Ready")))
    return [n for n in ready if not dig(n, "spec", "unschedulable") and all(t.get("key") == CLASS for t in _taints(n))]


def nodes(site: Site) -> Finding:
    listed = site.objects(kinds.NODES)
    unready = [node["metadata"]["name"] for node in listed if not is_true(condition(node, "Ready"))]
    if len(unready) == len(listed):
        return failure(
            f"The cluster has no ready node{f' ({some(unready)})' if unready else ''}.",
            "Bring up a node; on a private EKS, run eks_preflight.",
        )
    if unready:
        return warning(f"Not ready: {some(unready)}.", "See kubectl describe node.")
    return passed(f"{count(len(listed), 'node')}, all ready.")


def capacity(site: Site) -> Finding:
    cpu, memory = (
        sum(amount(dig(n, "status", "allocatable", key)) or 0 for n in _usable_nodes(site)) for key in ("cpu", "memory")
    )
    have = f"The nodes that Viya can use have {float(cpu):.0f} CPUs and {float(memory) / 2**30:.0f} GiB allocatable"
    if cpu < _LEAST_CPU or memory < _LEAST_GIB * 2**30:
        return warning(
            f"{have}; the smallest Viya needs about {_LEAST_CPU} and {_LEAST_GIB}.",
            "Add nodes, unless the pools scale up by themselves.",
        )
    return passed(f"{have}.")


def workload_classes(site: Site) -> list[Finding]:
    """Only ever a warning, since a pool may have scaled to zero."""
    listed, usable = site.objects(kinds.NODES), _usable_nodes(site)
    problems = []
    for node in listed:
        label = dig(node, "metadata", "labels", CLASS)
        tainted = [taint.get("value") for taint in _taints(node) if taint.get("key") == CLASS]
        if any(value not in _CLASSES for value in filter(None, (label, *tainted))) or (
            tainted and label not in tainted
        ):
            taint = some(map(str, tainted)) or "missing"
            text = f"On {node['metadata']['name']}, the {CLASS} label is {label or 'missing'} and the taint is {taint}."
            problems.append(warning(text, f"Give both the same value, one of {', '.join(_CLASSES[:4])}."))
    labelled = {str(dig(node, "metadata", "labels", CLASS)) for node in usable}
    needed = ["compute"] * site.settings["V4_WORKLOAD_ORCHESTRATOR_ENABLED"]
    needed += ["cas"] * (site.settings.cfg("ENABLE_CAS") and not labelled & {"cascontroller", "casworker"})
    if lacking := [name for name in needed if name not in labelled]:
        problems.append(
            warning(
                f"No usable node is labelled {CLASS}={' or '.join(lacking)}.",
                "Label some, unless such a pool scales up from zero.",
            )
        )
    if not any(all(t.get("value") in ("stateless", "stateful") for t in _taints(node)) for node in usable):
        problems.append(
            warning("Every node has a taint that Viya's services do not tolerate.", "Add a stateless or stateful pool.")
        )
    return or_passed(problems[:5], "The nodes' classes and taints suit Viya.")


def _named_classes(site: Site) -> dict[str, str]:
    settings = site.settings
    named = {settings.cfg(name): f"V4_CFG_{name}" for name in ("RABBITMQ_STORAGECLASS", "STORAGECLASS")}
    if recorded := [v for k, v in frozen_storage(site.cluster, site.namespace).items() if k.endswith("-class")]:
        return {**dict.fromkeys(recorded, f"the ConfigMap {STORAGE_RECORD}"), **named}
    for role, server in settings.servers.items():
        for key in ("postgres_storage_class", "backrest_storage_class") if server["internal"] else ():
            own = server[key] != settings.cfg("CRUNCHY_STORAGECLASS")
            named.setdefault(
                server[key], f"V4_CFG_POSTGRES_SERVERS.{role}.{key}" if own else "V4_CFG_CRUNCHY_STORAGECLASS"
            )
    return named


def storage_classes(site: Site) -> Iterator[Finding]:
    settings, listed = site.settings, site.objects(kinds.STORAGE_CLASSES)
    present = {obj["metadata"]["name"] for obj in listed}
    coming = baseline_classes.class_names(settings)
    for name, variable in _named_classes(site).items():
        if name in present or (name in coming and site.will_run("baseline")):
            yield passed(
                f"The StorageClass {name} exists."
                if name in present
                else f"The baseline will create the StorageClass {name}."
            )
            continue
        if name in coming:
            fix = "Run the baseline first."
        elif name.startswith("gp3-") and settings["PROVIDER"] == "aws":
            fix = "Set EBS_CSI_DRIVER_ACCOUNT and run the baseline, or create the class."
        elif (
            name in ("sas", "pg-storage")
            and not settings.cfg("RWX_FILESTORE_ENDPOINT")
            and settings.cfg("MANAGE_STORAGE")
        ):
            fix = "Set V4_CFG_RWX_FILESTORE_ENDPOINT (or TFSTATE) and run the baseline, or name a class that exists."
        else:
            fix = f"Create it, or name one of: {some(sorted(present | coming), 8) or '(there are none)'}."
        yield failure(f"The StorageClass {name}, which {variable} names, does not exist.", fix)
    defaults = [
        o["metadata"]["name"]
        for o in listed
        if dig(o, "metadata", "annotations", baseline_classes.DEFAULT_CLASS) == "true"
    ]
    if len(defaults) > 1:
        yield warning(f"Several StorageClasses are the default: {some(defaults)}.", "Unmark all but one.")


def ingress_class(site: Site) -> Finding:
    kind = site.settings.cfg("INGRESS_TYPE")
    if kind == "istio":
        return skipped("Istio is refused.")
    if site.will_run("baseline") and kind != "route":
        return passed("The baseline will install the ingress controller.")
    if kind == "ingress":
        names = [obj["metadata"]["name"] for obj in site.objects(kinds.INGRESS_CLASSES)]
        there, what = (
            "nginx" in names,
            f"The IngressClass nginx{f' (there is {some(names)})' if names and 'nginx' not in names else ''}",
        )
    else:
        group, api_kind = ("projectcontour.io", "HTTPProxy") if kind == "contour" else ("route.openshift.io", "Route")
        there, what = site.serves(group, api_kind), f"The kind {api_kind}"
    if there:
        return passed(f"{what} exists.")
    return failure(
        f"{what} does not exist, and V4_CFG_INGRESS_TYPE is {kind}.",
        "Run the baseline, or set the type that the cluster has.",
    )


def azure_probe(site: Site) -> Finding:
    if site.settings["PROVIDER"] != "azure" or site.will_run("baseline"):
        return skipped("It concerns an existing ingress on Azure.")
    services = site.objects(kinds.SERVICES, labels="app.kubernetes.io/name in (ingress-nginx,contour)")
    exposed = [service for service in services if dig(service, "spec", "type") == "LoadBalancer"]
    if lacking := [s["metadata"]["name"] for s in exposed if not dig(s, "metadata", "annotations", AZURE_PROBE)]:
        return warning(
            f"Azure's health probe may find the Service {some(lacking)} down, and let no traffic through.",
            f"Annotate it with {AZURE_PROBE}: /healthz",
        )
    return passed("The ingress has Azure's health probe path.") if exposed else skipped("No ingress Service was found.")


def cert_manager(site: Site) -> Finding:
    if not (CERT_MANAGER.wanted(site.settings) and site.settings.tls):
        return skipped("cert-manager is not used.")
    if site.will_run("baseline") or site.serves("cert-manager.io", "Certificate"):
        return passed("cert-manager is there, or the baseline will install it.")
    return failure(
        "V4_CFG_TLS_GENERATOR is cert-manager, and the cluster has none.", "Run the baseline, or use openssl."
    )


def namespaces(site: Site) -> list[Finding]:
    ending = [
        obj["metadata"]["name"] for obj in site.objects(kinds.NAMESPACES) if obj["metadata"].get("deletionTimestamp")
    ]
    ours, fix = _target_namespaces(site), "Wait for it; kubectl describe namespace says what holds it."
    problems = [
        failure(f"The namespace {name} is Terminating, and this run needs it.", fix) for name in ending if name in ours
    ]
    if others := [name for name in ending if name not in ours]:
        problems.append(warning(f"Terminating: the namespace {some(others)}.", fix))
    return or_passed(problems, "No namespace is Terminating.")


def api_services(site: Site) -> list[Finding]:
    repaired = {"v1beta1.metrics.k8s.io"} if site.will_run("baseline") and site.settings["PROVIDER"] == "aws" else set()
    problems = [
        Finding(
            Level.WARN if obj["metadata"]["name"] in repaired or not site.will_run("viya") else Level.FAIL,
            f"The APIService {obj['metadata']['name']} is not available ({state.get('reason')}). "
            "That breaks kubectl's discovery, and keeps namespaces from being deleted.",
            "Repair its Pods, or delete the APIService.",
        )
        for obj in site.objects(kinds.API_SERVICES)
        for state in [condition(obj, "Available")]
        if state and not is_true(state)
    ]
    return or_passed(problems, "All API services are available.")


def helm_releases(site: Site) -> list[Finding]:
    settings = site.settings
    wanted = {(settings[f"{c.prefix}_NAMESPACE"], settings[f"{c.prefix}_NAME"]) for c in CHARTS if c.wanted(settings)}
    problems = [
        Finding(
            Level.FAIL if key in wanted and site.will_run("baseline") else Level.WARN,
            f"The Helm release {revision} is stuck in {revision.status}.",
            revision.way_out,
        )
        for key, revision in site.helm_releases.items()
        if revision.is_stuck
    ]
    return or_passed(problems, "No Helm release is stuck.")


def old_postgres_operator(site: Site) -> Finding:
    if not site.settings.internal_postgres:
        return skipped("PostgreSQL is not internal.")
    old = site.cluster.client.find(kinds.DEPLOYMENTS.path(site.namespace, "sas-crunchy-data-postgres-operator"))
    if old and not frozen_storage(site.cluster, site.namespace):
        return failure(
            "The namespace runs Crunchy 4, which an update does not migrate.",
            "Follow SAS's steps for the upgrade to Crunchy 5 first.",
        )
    return passed("There is no Crunchy 4 to migrate.")
