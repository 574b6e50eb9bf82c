"""Waiting until a Viya is usable, and saying why it is not."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator

from ...module_utils._base.deadline import Deadline
from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.objects import Object, dig
from ...module_utils._base.words import clip
from ...module_utils._batch.explain.sas_operator import log_messages
from ...module_utils._batch.kinds import PODS
from ...module_utils._cluster import reads
from ...module_utils._cluster.cluster import Cluster
from .._runs import Red, Run
from .._versions import compatibility, upgrades
from .._versions.minors import parse_minor
from .installed import VIYA_LABEL, installed_release, sas_deployments
from .recipe import resource

_READINESS = "sas-readiness"
_FAILED_CHECK = re.compile(r'The check "([^"]+)" failed - .*')
_LAST_CHECKS = 5


def await_viya(run: Run, deadline: Deadline) -> None:
    """All workloads as well as sas-readiness, which may still be ready from before an update."""
    if run.check_mode and run.changed:
        return
    namespace = run.settings["NAMESPACE"]
    workloads: Object = {"kinds": ["Deployment", "StatefulSet", "DaemonSet"], "label_selectors": [VIYA_LABEL]}
    run.wait("Viya's workloads", namespace=namespace, wait_timeout=int(deadline.remaining), **workloads)
    named = resource("apps/v1", "Deployment", _READINESS)
    found = run.wait(_READINESS, namespace=namespace, wait_timeout=int(deadline.remaining), resource_definition=named)
    if dig(found, "result", "spec", "replicas") == 0:
        raise ConvoyError(
            f"The Viya in {namespace} is stopped: {_READINESS} is scaled to 0. "
            f"Start it: kubectl -n {namespace} create job sas-start-now --from cronjob/sas-start-all"
        )


@contextlib.contextmanager
def explained(run: Run) -> Iterator[None]:
    """Adds to a failure what only knowledge of Viya can tell."""
    try:
        yield
    except ConvoyError as error:
        result: Object = error.result if isinstance(error, Red) else {"failed": True, "msg": str(error)}
        lines = [result["msg"]]
        with contextlib.suppress(ConvoyError), run.cluster(10) as cluster:
            lines += _version_advice(run, cluster) if "skew" in result["msg"] else _failing_checks(run, cluster)
        raise Red({**result, "msg": "\n".join(lines)}) from None


def _failing_checks(run: Run, cluster: Cluster) -> list[str]:
    namespace, latest = run.settings["NAMESPACE"], {}
    for pod in reads.list_all(
        cluster.client, PODS, namespace, {"labelSelector": f"app.kubernetes.io/name={_READINESS}"}
    ):
        query = {"container": pod["spec"]["containers"][0]["name"], "tailLines": 100}
        log = cluster.client.text(f"{PODS.path(namespace, pod['metadata']['name'])}/log", query)
        since_ready = "\n".join(log_messages(log.splitlines())).rpartition("All checks passed")[2]
        for password in filter(None, (server["password"] for server in run.settings.servers.values())):
            since_ready = since_ready.replace(password, "***")
        latest.update({match[1]: match[0] for match in _FAILED_CHECK.finditer(since_ready)})
    return [f"{_READINESS} says: {clip(text, 300)}" for text in list(latest.values())[-_LAST_CHECKS:]]


def _version_advice(run: Run, cluster: Cluster) -> list[str]:
    table, namespace, minor = run.settings.table, run.settings["NAMESPACE"], parse_minor(cluster.client.version)
    present = installed_release(cluster, namespace)
    asked = [
        (dig(d, "spec", "cadenceVersion"), dig(d, "spec", "cadenceName")) for d in sas_deployments(cluster, namespace)
    ]
    release = table.find(*asked[0]) if asked else run.settings.release
    if release is None:
        return []
    verdict = compatibility.judge(release, minor, table, "viya_cadences")
    lines = [f"{verdict.message} {verdict.advice}"]
    later = [other for other in compatibility.alternatives(release, minor, table) if other.order > release.order]
    if present and later:  # a Viya that has data cannot simply be installed again
        start = upgrades.State(table.find(present.version, present.cadence), minor)
        lines.append(upgrades.plan(start, later[0], minor, table)["message"])
    return lines
