"""k8s_batch_wait: the wait and the diagnosis, for objects that someone else applied."""

from __future__ import annotations

import time
from collections.abc import Callable

from .._base.errors import ConvoyError
from .._base.invocation import Invocation
from .._base.objects import Object, dig, entries, revision
from .._cluster import reads
from .._cluster.cluster import Cluster
from .._cluster.discovery import Resource
from .._cluster.errors import ApiError, Unreachable
from .._cluster.watch import Scope
from . import kinds
from .apply.backlog import Backlog
from .apply.refusals import Later, Refused
from .model import Action, Item, Status, by_collection, item_for
from .options import InputOptions
from .plan.identity import identify, require_names
from .plan.serving import find_resource, not_served
from .read import documents
from .readiness.sas_deployment import RECONCILE_PREFIX
from .task import Task, perform
from .wait.rewrites import OBSERVE_SECONDS, Rewrites, was_just_rewritten
from .wait.tracker import Tracker

# What is looked at in a namespace when no kinds are given. The last two are there for rewrite loops.
USUAL_KINDS = (
    *(kinds.DEPLOYMENT, kinds.STATEFUL_SET, kinds.DAEMON_SET, kinds.JOB, "Pod", kinds.CLAIM, "Service"),
    *(kinds.SAS_DEPLOYMENT, "ServiceAccount", "ConfigMap"),
)
# Every namespace has these, so they do not show that anything was deployed.
_FURNITURE = {("ServiceAccount", "default"), ("ConfigMap", "kube-root-ca.crt")}


def run(call: Invocation) -> Object:
    return perform(call, _work)


def _work(task: Task) -> None:
    inputs = InputOptions.of(task.params)
    by_name = inputs.has_documents or bool(inputs.name)
    if by_name and task.params.get("kinds"):
        raise ConvoyError("kinds cannot be used with a definition or a name. Give one of them.")
    if inputs.name and inputs.selector and not inputs.has_documents:
        raise ConvoyError("name cannot be used with label_selectors. Give one of them.")
    task.outcome.verb = "read"
    read = documents.read(inputs, task.call.env) if by_name else []
    require_names(read, generated=False)
    task.redactor.learn(document.body for document in read)
    if by_name and not read:
        return
    rewrites = Rewrites()
    with task.cluster() as cluster:
        if by_name:
            items = [item for item in identify(read, cluster) if inputs.selector.matches(item.document.body)]
            if not items:
                raise ConvoyError(f"No document has the labels {inputs.selector}. Check label_selectors.")
            _await_named(task, cluster, items, rewrites)
        else:
            _await_selected(task, cluster, inputs, rewrites)
    task.outcome.extra["rewrites"] = rewrites.report()[:10]


class _Lookups:
    """Reads each named object once; one whose kind is not served yet is set aside."""

    def __init__(self, task: Task, cluster: Cluster, items: list[Item]) -> None:
        self._cluster = cluster
        self._surveyed: dict[Item, Object | None] = {}
        for (resource, namespace), members in by_collection(items).items():
            try:
                found = reads.survey(cluster.client, resource, namespace, {item.ref.name for item in members})
            except (ApiError, Unreachable):
                continue
            self._surveyed.update((item, found[item.ref.name]) for item in members if item.ref.name in found)
        self.backlog = Backlog(cluster, self._look_up, "read")
        self.backlog.run(items, task.progress)

    def _look_up(self, item: Item) -> None:
        if not find_resource(item, self._cluster):
            raise (Refused if kinds.is_builtin(item.ref) else Later)(not_served(item, self._cluster))
        item.live = self._surveyed[item] if item in self._surveyed else self._cluster.client.find(item.path)
        item.action, item.causes = Action.UNCHANGED, []


def _await_named(task: Task, cluster: Cluster, items: list[Item], rewrites: Rewrites) -> None:
    task.take_on(items)
    backlog = _Lookups(task, cluster, items).backlog
    with task.tracking(cluster, items, writer=False) as tracker:
        tracker.on_change = rewrites.see
        tracker.add([item for item in items if item not in backlog])
        _observe(cluster, tracker)
        task.wait(cluster, tracker, items, backlog)


def _await_selected(task: Task, cluster: Cluster, inputs: InputOptions, rewrites: Rewrites) -> None:
    namespace = inputs.namespace or cluster.client.connection.namespace
    named = task.params.get("kinds") or ([inputs.kind] if inputs.kind else [])
    scopes = [
        Scope(resource, namespace if resource.namespaced else "", None, str(inputs.selector))
        for resource in _resources(cluster, named)
    ]

    def wanted(obj: Object) -> bool:
        # A selector may match the Pods of a workload and not the workload.
        return (
            bool(named)
            or _is_top_level(obj)
            or (bool(inputs.selector) and dig(obj, "spec", "restartPolicy") == "Always")
        )

    while not _shows_a_deployment(found := _list(task, cluster, scopes, strict=bool(named)), named, wanted):
        if cluster.deadline.passed:
            what = " or ".join(named) or "workload or other object"
            labels = f" with the labels {inputs.selector}" if inputs.selector else ""
            raise ConvoyError(
                f"There is no {what}{labels} in the namespace {namespace}. Check namespace, kinds and label_selectors."
            )
        cluster.deadline.sleep(1)
    items = [item for members, _ in found.values() for item in members if wanted(item.live or {})]
    with task.tracking(cluster, items, writer=False) as tracker:
        tracker.on_change, tracker.admits = rewrites.see, wanted
        tracker.add(items, watched=True)
        for scope, (_, version) in found.items():
            tracker.feeds.open(scope, version)
        _observe(cluster, tracker)
        task.wait(cluster, tracker, [], Backlog(cluster, lambda item: None, "read"))
        task.take_on(tracker.items)


def _resources(cluster: Cluster, named: list[str]) -> list[Resource]:
    if not named:
        usual = (cluster.discovery.find_in_group(*reversed(kind.partition(".")[::2])) for kind in USUAL_KINDS)
        return list(filter(None, usual))
    found = {kind: cluster.discovery.find_anywhere(kind) for kind in named}
    if unknown := [kind for kind, resource in found.items() if resource is None]:
        raise ConvoyError(
            f"kinds: the cluster does not serve {', '.join(unknown)}. Write Kind, or Kind.group for a custom one."
        )
    return list(dict.fromkeys(filter(None, found.values())))


def _list(task: Task, cluster: Cluster, scopes: list[Scope], strict: bool) -> dict[Scope, tuple[list[Item], int]]:
    """The objects of each scope, and the resource version to watch from."""
    found = {}
    for scope in scopes:
        try:
            pages = list(reads.pages(cluster.client, scope.resource, scope.namespace, {"labelSelector": scope.labels}))
        except ApiError as error:
            if strict or error.status != 403:
                raise
            warning = f"This user may not list {scope.resource.plural}, so they were not checked."
            task.outcome.warnings = list(dict.fromkeys([*task.outcome.warnings, warning]))
            continue
        items = [item_for(obj, scope.resource, Action.UNCHANGED) for page in pages for obj in page["items"]]
        found[scope] = items, revision(pages[-1])
    return found


def _shows_a_deployment(
    found: dict[Scope, tuple[list[Item], int]], named: list[str], wanted: Callable[[Object], bool]
) -> bool:
    listed = (item for items, _ in found.values() for item in items if wanted(item.live or {}))
    return any(named or (item.ref.kind, item.ref.name) not in _FURNITURE for item in listed)


def _is_top_level(obj: Object) -> bool:
    """A Pod or Job of a controller is judged through its owner, which knows whether its failure matters."""
    owners = [owner for owner in entries(obj, "metadata", "ownerReferences") if owner.get("controller")]
    if obj["kind"] == "Pod":
        return not any(owner.get("apiVersion") in ("apps/v1", "batch/v1", "v1") for owner in owners)
    return not (
        obj["kind"] == "Job" and (any(owner.get("kind") == "CronJob" for owner in owners) or _is_reconcile_job(obj))
    )


def _is_reconcile_job(obj: Object) -> bool:
    return str(dig(obj, "metadata", "name")).startswith(RECONCILE_PREFIX)


def _observe(cluster: Cluster, tracker: Tracker) -> None:
    """A rewrite loop cannot be seen in one look, so objects that have just been rewritten are watched for a moment."""
    if any(item.live and was_just_rewritten(item.live, cluster.client.now()) for item in tracker.items):
        end = time.monotonic() + OBSERVE_SECONDS
        while time.monotonic() < end and not any(item.status is Status.FAILED for item in tracker.items):
            tracker.pump(0.1)
