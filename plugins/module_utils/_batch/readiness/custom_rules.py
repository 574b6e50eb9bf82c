"""When custom objects are ready: by the usual conditions, or by a row for a kind that has its own ways."""

from __future__ import annotations

from collections.abc import Iterable

from ..._base.objects import Object, condition, dig, entries, is_false, is_true, number
from .verdict import NO_STATUS, UNSEEN, Facts, Rule, Verdict, at_once, describe, failed, is_stale, pending, ready

_MAIN_CONDITIONS = ("Ready", "Available", "Succeeded", "Complete", "Healthy")


def generic(obj: Object, facts: Facts) -> Verdict:
    status = obj.get("status")
    if not status:
        return NO_STATUS if facts.expects_status else ready("it reports no status, so readiness is assumed")
    main = next(filter(None, (condition(obj, name) for name in _MAIN_CONDITIONS)), {})
    if is_stale(status, obj) or is_stale(main, obj):
        return UNSEEN
    if is_true(stalled := condition(obj, "Stalled")) and not is_stale(stalled, obj):
        return failed(describe(stalled))
    if is_true(reconciling := condition(obj, "Reconciling")):
        return pending(describe(reconciling))
    if main:
        return ready() if is_true(main) else pending(describe(main))
    if is_true(failure := condition(obj, "Failed")):
        return pending(describe(failure))
    return ready("it has no Ready condition, so readiness is assumed")


def _judge(obj: Object, conditions: list[Object], needed: Iterable[str], unless_false: Iterable[str] = ()) -> Verdict:
    by_type = {entry.get("type"): entry for entry in conditions}  # some operators append, so the last one counts
    for name in (*unless_false, *needed):
        entry = by_type.get(name)
        if entry and is_stale(entry, obj):
            return UNSEEN
        if entry and not is_true(entry):
            errors = "; ".join(str(error.get("message")) for error in entries(entry, "errors"))
            return pending(describe({**entry, "message": errors} if errors else entry))
    missing = [name for name in needed if name not in by_type]
    return ready() if not missing else pending(f"it has no {missing[0]} condition yet") if conditions else NO_STATUS


def _first_not_ready(verdicts: Iterable[Verdict]) -> Verdict:
    listed = list(verdicts)
    return next((verdict for verdict in listed if verdict != ready()), ready()) if listed else NO_STATUS


def _needs(*names: str, unless_false: tuple[str, ...] = ()) -> Rule:
    def rule(obj: Object, facts: Facts) -> Verdict:
        if is_stale(obj.get("status"), obj):
            return UNSEEN
        return _judge(obj, entries(obj, "status", "conditions"), names, unless_false)

    return rule


def _certificate(obj: Object, facts: Facts) -> Verdict:
    issuing = condition(obj, "Issuing")
    return pending(describe(issuing)) if is_true(issuing) else _needs("Ready")(obj, facts)


def _flux(obj: Object, facts: Facts) -> Verdict:
    if dig(obj, "spec", "suspend"):
        return ready("it is suspended, so it was not awaited", warn=True)
    if obj["kind"] == "HelmRepository" and dig(obj, "spec", "type") == "oci":
        return ready()  # mere data, with no controller
    return generic(obj, facts) if condition(obj, "Ready") or condition(obj, "Stalled") else NO_STATUS


def _cluster_external_secret(obj: Object, facts: Facts) -> Verdict:
    last = (entries(obj, "status", "conditions") or [{}])[-1]
    if last.get("type") == "Ready" and is_true(last):
        return ready()
    return pending(describe(last)) if last else NO_STATUS


def _cloud_native_pg(obj: Object, facts: Facts) -> Verdict:
    if is_true(condition(obj, "cnpg.io/hibernation")):
        return ready("it is hibernated", warn=True)
    if dig(obj, "metadata", "annotations", "cnpg.io/reconciliationLoop") == "disabled":
        return ready("its reconciliation is disabled, so it was not awaited", warn=True)
    phase, reason = dig(obj, "status", "phase"), dig(obj, "status", "phaseReason")
    if phase != "Cluster in healthy state":
        return pending(f"{phase}: {reason}" if reason else str(phase)) if phase else NO_STATUS
    have, want = number(obj, "status", "readyInstances"), number(obj, "spec", "instances", default=1)
    return ready() if have >= want else pending(f"{have}/{want} instances ready")


def _crunchy(obj: Object, facts: Facts) -> Verdict:
    if number(obj, "status", "observedGeneration") < number(obj, "metadata", "generation"):
        return UNSEEN
    if dig(obj, "spec", "shutdown"):
        return ready("it is shut down", warn=True)
    reported = {entry.get("name"): entry for entry in entries(obj, "status", "instances")}
    for index, instances in enumerate(entries(obj, "spec", "instances")):
        name, want = instances.get("name") or f"{index:02}", number(instances, "replicas", default=1)
        counts = [number(reported.get(name), key) for key in ("readyReplicas", "updatedReplicas", "replicas")]
        if counts != [want] * 3:
            return pending(f"instance set {name} has {counts[0]}/{want} ready and {counts[1]} updated")
    return _needs("ProxyAvailable")(obj, facts) if dig(obj, "spec", "proxy") else ready()


def _gateway(obj: Object, facts: Facts) -> Verdict:
    checks = ("Accepted", "ResolvedRefs", "Programmed")
    own = _judge(obj, entries(obj, "status", "conditions"), ("Programmed",), checks)
    listeners = (_judge(obj, entries(one, "conditions"), (), checks) for one in entries(obj, "status", "listeners"))
    return _first_not_ready([own, *listeners])


def _attached(key: str) -> Rule:
    """Routes and policies get a status from each parent. A route's former parent may leave an old one behind."""

    def rule(obj: Object, facts: Facts) -> Verdict:
        checks = ("Accepted", "ResolvedRefs", "Programmed")
        verdicts = [
            _judge(obj, entries(one, "conditions"), ("Accepted",), checks) for one in entries(obj, "status", key)
        ]
        return _first_not_ready([v for v in verdicts if v != UNSEEN or key != "parents"] or verdicts)

    return rule


def _openshift_route(obj: Object, facts: Facts) -> Verdict:
    return _first_not_ready(
        _judge(obj, entries(one, "conditions"), ("Admitted",)) for one in entries(obj, "status", "ingress")
    )


def _subscription(obj: Object, facts: Facts) -> Verdict:
    installed, state = dig(obj, "status", "installedCSV"), dig(obj, "status", "state")
    for name in ("CatalogSourcesUnhealthy", "InstallPlanFailed", "ResolutionFailed", "InstallPlanMissing"):
        if is_true(found := condition(obj, name)) and found.get("reason") != "ReferencedInstallPlanNotFound":
            return pending(describe(found))
    if installed and state == "UpgradePending" and dig(obj, "spec", "installPlanApproval") == "Manual":
        return ready("an upgrade awaits manual approval")
    if is_true(found := condition(obj, "InstallPlanPending")):
        return pending(describe(found))
    return ready() if state == "AtLatestKnown" else pending(f"its state is {state}") if state else NO_STATUS


def _phase(done: str, lost: str = "") -> Rule:
    def rule(obj: Object, facts: Facts) -> Verdict:
        phase, message = dig(obj, "status", "phase"), dig(obj, "status", "message")
        said = f"its phase is {phase}" + (f" ({message})" if message else "")
        return (
            NO_STATUS if not phase else ready() if phase == done else failed(said) if phase == lost else pending(said)
        )

    return rule


def _prometheus(obj: Object, facts: Facts) -> Verdict:
    if dig(obj, "spec", "paused"):
        return ready("it is paused, so it was not awaited", warn=True)
    reconciled = condition(obj, "Reconciled")
    return pending(describe(reconciled)) if is_false(reconciled) else _needs("Available")(obj, facts)


_BY_GROUP: dict[str, dict[Rule, tuple[str, ...]]] = {
    "cert-manager.io": {
        _certificate: ("Certificate",),
        _needs("Ready"): ("Issuer", "ClusterIssuer", "CertificateRequest"),
    },
    "external-secrets.io": {
        _needs("Ready"): ("ExternalSecret", "SecretStore", "ClusterSecretStore", "PushSecret"),
        _cluster_external_secret: ("ClusterExternalSecret",),
    },
    "gateway.networking.k8s.io": {
        _gateway: ("Gateway",),
        _needs("Accepted"): ("GatewayClass",),
        _attached("parents"): ("HTTPRoute", "GRPCRoute", "TCPRoute", "TLSRoute", "UDPRoute"),
        _attached("ancestors"): ("BackendTLSPolicy",),
    },
    "helm.toolkit.fluxcd.io": {_flux: ("HelmRelease",)},
    "image.toolkit.fluxcd.io": {_flux: ("ImagePolicy", "ImageRepository", "ImageUpdateAutomation")},
    "kustomize.toolkit.fluxcd.io": {_flux: ("Kustomization",)},
    "notification.toolkit.fluxcd.io": {_flux: ("Receiver",)},
    "source.toolkit.fluxcd.io": {_flux: ("Bucket", "GitRepository", "HelmChart", "HelmRepository", "OCIRepository")},
    "metallb.io": {
        at_once: ("IPAddressPool", "L2Advertisement", "BGPAdvertisement", "BGPPeer", "BFDProfile", "Community")
    },
    "monitoring.coreos.com": {
        _prometheus: ("Prometheus", "PrometheusAgent", "Alertmanager", "ThanosRuler"),
        at_once: ("ServiceMonitor", "PodMonitor", "Probe", "PrometheusRule", "AlertmanagerConfig", "ScrapeConfig"),
    },
    "operators.coreos.com": {
        _subscription: ("Subscription",),
        _phase("Succeeded"): ("ClusterServiceVersion",),
        _phase("Complete", "Failed"): ("InstallPlan",),
    },
    "postgres-operator.crunchydata.com": {_crunchy: ("PostgresCluster",)},
    "postgresql.cnpg.io": {_cloud_native_pg: ("Cluster",)},
    "projectcontour.io": {_needs("Valid"): ("HTTPProxy", "ExtensionService"), at_once: ("TLSCertificateDelegation",)},
    "route.openshift.io": {_openshift_route: ("Route",)},
}

RULES = {f"{kind}.{group}": rule for group, rows in _BY_GROUP.items() for rule, names in rows.items() for kind in names}
