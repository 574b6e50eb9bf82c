"""From the kubeconfig to a working connection, one step at a time."""

from __future__ import annotations

import contextlib

from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.findings import Finding, Level, as_failure, failure, passed, skipped, unknown
from ...module_utils._cluster.cluster import Cluster
from ...module_utils._cluster.connection import resolve
from ...module_utils._cluster.errors import ApiError, NotKubernetes, Unauthenticated, Unreachable, Untrusted
from .site import Site

SECONDS = 30  # for all reads of the cluster
STEPS = ("host.kubeconfig", "endpoint.reachable", "endpoint.trusted", "endpoint.kubernetes", "endpoint.authenticated")
_STEP_OF = {Unreachable: 1, Untrusted: 2, NotKubernetes: 3}
_REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"


def may(cluster: Cluster, verb: str, resource: str, namespace: str = "") -> bool:
    """An access review. It is a POST, but stores nothing."""
    plural, _sep, group = resource.partition(".")
    attributes = {"verb": verb, "resource": plural, "group": group, "namespace": namespace}
    return bool(
        cluster.client.request("POST", _REVIEWS, {"spec": {"resourceAttributes": attributes}}).body["status"]["allowed"]
    )


def connect(site: Site, stack: contextlib.ExitStack) -> list[Finding]:
    if not site.needs_cluster:
        return [skipped("DEPLOY is false.")._replace(id=step) for step in STEPS]
    try:
        connection = resolve(site.settings.connection, site.settings.env)
    except ConvoyError as error:
        return _steps([], 0, as_failure(error))
    verified = connection.server.startswith("https") and not connection.context.cluster.get("insecure-skip-tls-verify")
    good = [
        passed(f"The cluster is {connection}."),
        passed("It answers."),
        passed("Its certificate is trusted.")
        if verified
        else Finding(Level.WARN, "Its identity is not verified.", "Give its CA."),
    ]
    try:
        cluster = stack.enter_context(site.run.cluster(SECONDS))
        good.append(passed(f"It is Kubernetes {cluster.client.version}."))
        may(cluster, "get", "namespaces")
    except ApiError as error:
        return _steps(
            good, 4, failure(f"The cluster takes us for nobody: {error}", "Put credentials in the kubeconfig.")
        )
    except ConvoyError as error:
        step = _STEP_OF.get(type(error), 4)
        return _steps(
            good[:step] if step < 4 or isinstance(error, Unauthenticated) else good[:1], step, as_failure(error)
        )
    site.connected = cluster
    return _steps(good, 4, passed("The credentials are accepted."))


def _steps(good: list[Finding], last: int, outcome: Finding) -> list[Finding]:
    found = {**dict(enumerate(good)), last: outcome}
    return [
        found.get(n, unknown("There is no connection to the cluster."))._replace(id=step)
        for n, step in enumerate(STEPS)
    ]
