"""Waiting until a Viya is usable, and saying why it is not."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator, Sequence

from ...module_utils._base.deadline import Deadline
from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.label_selectors import Selector
from ...module_utils._base.objects import Object, dig, new_object
from ...module_utils._base.reasons import Reason
from ...module_utils._base.words import clip
from ...module_utils._cluster import reads
from ...module_utils._cluster.cluster import Cluster
from ...module_utils._engine import Input, OptionNames, Options, logs_of
from ...module_utils._kube.kinds import CAS_DEPLOYMENT, CLAIM, DEPLOYMENTS
from ...module_utils._kube.sas_operator import log_messages
from ...module_utils._translate.options import seconds_to_give_up
from .._runs import BatchFailed, Run
from .._settings.model import Settings
from .._versions import compatibility, upgrades
from .._versions.minors import parse_minor
from .installed import READINESS, VIYA_LABEL, installed_release, is_stopped, sas_deployments

ROOT_PROXY = "sas-httpproxy-root"
_FAILED_CHECK = re.compile(r'The check "([^"]+)" failed - .*')
_LAST_CHECKS = 5


def limits(run: Run, deadline: Deadline) -> Options:
    """The options of a step that waits for Viya."""
    names = OptionNames("viya_wait_timeout", "viya_give_up_after")
    seconds = seconds_to_give_up(names.give_up_after, run.settings.viya_give_up_after)
    return Options(timeout=round(deadline.remaining), give_up_after=seconds, names=names)


def require_viya(run: Run) -> bool:
    """Returns whether it has a SASDeployment."""
    namespace = run.settings.NAMESPACE
    with run.cluster() as cluster:
        if sas_deployments(cluster, namespace):
            return True
        if reads.list_all(cluster.client, DEPLOYMENTS, namespace, {"labelSelector": VIYA_LABEL}, True):
            return False
    raise ConvoyError(f"There is no Viya in the namespace {namespace}.", "Check NAMESPACE and KUBECONFIG.")


def refuse_stopped(run: Run) -> None:
    with run.cluster() as cluster:
        if is_stopped(cluster, run.settings.NAMESPACE):
            raise stopped(run.settings)


def stopped(settings: Settings) -> ConvoyError:
    return ConvoyError(
        f"The Viya in {settings.NAMESPACE} is stopped: {READINESS} is scaled to 0.",
        f"Start it: {settings.command_for('start')}.",
    )


def await_deployed(run: Run, deadline: Deadline) -> None:
    """SAS's operator first, if it is at work there."""
    if require_viya(run):
        namespace = run.settings.NAMESPACE
        run.wait("The SASDeployment", Input(namespace=namespace), limits(run, deadline), ["SASDeployment"])
    await_viya(run, deadline)


def await_viya(run: Run, deadline: Deadline) -> None:
    if run.check_mode and run.changed:
        return
    for what, given, kinds in essentials(run):
        found = run.wait(what, given, limits(run, deadline), kinds)
        if what == READINESS and dig(found.objects[0].whole(), "spec", "replicas") == 0:
            raise stopped(run.settings)


def essentials(run: Run) -> Iterator[tuple[str, Input, Sequence[str]]]:
    """What must be ready in a Viya, each with its name and kinds. Later ones may appear while the first are awaited."""
    namespace = run.settings.NAMESPACE
    with run.cluster() as cluster:
        resource = cluster.discovery.find_anywhere(CAS_DEPLOYMENT)
        has_cas = bool(resource and reads.list_all(cluster.client, resource, namespace, metadata_only=True))
    # CAS is among them, so that its coming up counts as progress; and again by itself, as it may lack the label.
    kinds = ["Deployment", "StatefulSet", "DaemonSet", CLAIM, *([CAS_DEPLOYMENT] if has_cas else ())]
    # All of them as well as sas-readiness, which may still be ready from before an update.
    yield "Viya's workloads", Input(namespace=namespace, selector=Selector([VIYA_LABEL])), kinds
    yield READINESS, Input(new_object("apps/v1", "Deployment", READINESS), namespace=namespace), ()
    if has_cas:
        yield "CAS", Input(namespace=namespace), [CAS_DEPLOYMENT]
    if door := _front_door(run):
        yield "Viya's front door", Input(door, namespace=namespace), ()


def _front_door(run: Run) -> Object | None:
    """With Contour every route hangs from this one, and sas-readiness does not look at it."""
    with run.cluster() as cluster:
        resource = cluster.discovery.find_in_group("projectcontour.io", "HTTPProxy")
        if resource and cluster.client.find(resource.path(run.settings.NAMESPACE, ROOT_PROXY)):
            return new_object(resource.api_version, resource.kind, ROOT_PROXY)
    return None


@contextlib.contextmanager
def explained(run: Run) -> Iterator[None]:
    """Adds to a failure what only knowledge of Viya can tell."""
    try:
        yield
    except ConvoyError as error:
        result: Object = error.result if isinstance(error, BatchFailed) else {"failed": True, "msg": str(error)}
        lines = [result["msg"]]
        with contextlib.suppress(ConvoyError), run.cluster(10) as cluster:
            is_skew = error.reason is Reason.VERSION_SKEW
            lines += _version_advice(run, cluster) if is_skew else failing_checks(run, cluster)
        raise BatchFailed({**result, "msg": "\n".join(lines)}) from None


def failing_checks(run: Run, cluster: Cluster) -> list[str]:
    latest = {}  # by check: the last line on its failure
    selector = f"app.kubernetes.io/name={READINESS}"
    for lines in logs_of(cluster.client, run.redactor, run.settings.NAMESPACE, selector):
        log = "\n".join(log_messages(lines))
        _earlier, _mark, since_ready = log.rpartition("All checks passed")
        failures = _FAILED_CHECK.finditer(run.redactor.mask(since_ready))
        latest.update({match[1]: match[0] for match in failures})
    return [f"{READINESS} says: {clip(text, 300)}" for text in list(latest.values())[-_LAST_CHECKS:]]


def _version_advice(run: Run, cluster: Cluster) -> list[str]:
    table, namespace, minor = run.settings.table, run.settings.NAMESPACE, parse_minor(cluster.client.version)
    present = installed_release(cluster, namespace)
    release = run.settings.release
    if found := sas_deployments(cluster, namespace):
        release = table.find(dig(found[0], "spec", "cadenceVersion"), dig(found[0], "spec", "cadenceName"))
    if release is None:
        return []
    verdict = compatibility.judge(release, minor, table)
    lines = [f"{verdict.message} {verdict.advice}"]
    later = [other for other in compatibility.alternatives(release, minor, table) if other.order > release.order]
    if present and later:  # a Viya that has data cannot simply be installed again
        start = upgrades.VersionPair(table.find(present.version, present.cadence), minor)
        lines.append(upgrades.plan(start, later[0], minor, table)["message"])
    return lines
