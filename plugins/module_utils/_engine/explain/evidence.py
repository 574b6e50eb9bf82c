"""What one round of diagnosis reads from the cluster: each thing once, within a budget, and never failing."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from urllib.parse import quote

from ..._base.errors import ConvoyError
from ..._base.objects import Object, Ref, dig, entries, event_time
from ..._cluster import reads
from ..._cluster.client import Client
from ..._cluster.discovery import Discovery, Resource
from ..._cluster.errors import ApiError
from ..._kube.container_output import ContainerOutput, secrets_of
from ..._kube.kinds import CLAIM, DEPLOYMENT, EVENTS, PODS, REPLICA_SETS, SECRETS
from ..._kube.masking import Redactor
from ..model import LogSource

_MOST_READS = 100
_MOST_PAGES = 10
_SECRETS_BY_NAME = 20  # of one namespace; the rest come from one list
_NOT_OF_HELM = "type!=helm.sh/release.v1"  # those are large, and no Pod is given one
_LOG_LINES, _LOG_BYTES = 200, 512 * 1024


class Blindness(NamedTuple):
    why: str
    step: str


_FORBIDDEN = Blindness("its Pods cannot be listed", "Let this user list Pods and ReplicaSets")
_UNANSWERED = Blindness("the API server did not list its Pods in time", "Run again once it answers faster")


class Evidence:
    def __init__(self, client: Client, labels: dict[str, str], redactor: Redactor | None = None) -> None:
        """`labels`: for each namespace, a selector that covers all the Pods of interest, if there is one."""
        self._client, self._labels = client, labels
        self._read: dict[tuple[Any, ...], Any] = {}
        self._budget = _MOST_READS
        self._events: dict[tuple[str, bool], dict[str, list[Object]]] = {}
        self._secrets: dict[str, dict[str, Object | None]] = {}
        self.output = ContainerOutput(redactor or Redactor(), self._secret)
        self.forbidden: list[str] = []  # what this user may not read
        self.is_complete = True  # all that was asked for could be read
        self.is_spent = False  # something was not read for lack of budget

    def allow(self, reads: int) -> None:
        self._budget += reads

    def now(self) -> float:
        return self._client.now()

    def objects(
        self, resource: Resource, namespace: str, metadata_only: bool = False, **query: str
    ) -> list[Object] | None:
        """None if they cannot be read."""

        def read() -> list[Object]:
            pages = itertools.islice(reads.pages(self._client, resource, namespace, query, metadata_only), _MOST_PAGES)
            return [_without_field_trees(obj) for page in pages for obj in page["items"]]

        selectors = [(name, value) for name, value in query.items() if value]
        found: list[Object] | None = self._once((resource, namespace, metadata_only, *selectors), resource.plural, read)
        return found

    def of_kind(self, api_version: str, kind: str, namespace: str) -> list[Object]:
        """Only their metadata."""
        resource = self._once((api_version, kind), kind, lambda: Discovery(self._client).find(api_version, kind))
        return (resource and self.objects(resource, namespace, metadata_only=True)) or []

    def of_workloads(self, resource: Resource, namespace: str, metadata_only: bool = False) -> list[Object]:
        return self.objects(resource, namespace, metadata_only, labelSelector=self._labels.get(namespace, "")) or []

    def knows_pods(self, workload: Ref) -> bool:
        """A Deployment's are found through its ReplicaSets."""
        labels = self._labels.get(workload.namespace, "")
        needed = (PODS, REPLICA_SETS) if workload.type == DEPLOYMENT else (PODS,)
        found = [self.objects(kind, workload.namespace, kind is REPLICA_SETS, labelSelector=labels) for kind in needed]
        return None not in found

    @property
    def blindness(self) -> Blindness:
        """Why Pods are not known."""
        return _FORBIDDEN if {PODS.plural, REPLICA_SETS.plural} & set(self.forbidden) else _UNANSWERED

    def named(self, resource: Resource, namespace: str, name: str) -> Object | None:
        """An empty mapping if it does not exist; None if that is not known."""
        found = self.objects(resource, namespace)
        if found is None:
            return None
        return next((obj for obj in found if obj["metadata"]["name"] == name), {})

    def events(self, obj: Object) -> list[Object]:
        """Its Warning events, newest first. For a claim all of them, as its reasons for waiting are Normal."""
        namespace = obj["metadata"].get("namespace") or "default"
        of_claim = obj.get("kind") == CLAIM
        key = namespace, of_claim
        if key not in self._events:
            selector = f"involvedObject.kind={CLAIM}" if of_claim else "type=Warning"
            found = self.objects(EVENTS, namespace, fieldSelector=selector)
            self._events[key] = {}
            for event in sorted(found or [], key=event_time, reverse=True):
                self._events[key].setdefault(dig(event, "involvedObject", "uid"), []).append(event)
        return self._events[key].get(obj["metadata"].get("uid"), [])

    def log(self, source: LogSource) -> list[str]:
        """Which run counts as the previous one changes as a container restarts, so both are tried."""
        path = f"/api/v1/namespaces/{source.namespace}/pods/{source.pod}/log"
        for previous in (source.previous, not source.previous):
            query = {
                "container": source.container,
                "previous": "true" if previous else "",
                "tailLines": _LOG_LINES,
                "limitBytes": _LOG_BYTES,
            }
            key = source.namespace, source.pod, source.container, previous
            text = self._once(key, "Pod logs", functools.partial(self._client.text, path, query))
            if text and text.strip() and not text.startswith("unable to retrieve container logs"):
                text = self.output.text(source.namespace, source.secrets, text)
                return [line for line in text.splitlines() if line.strip()]
        return []

    def _secret(self, namespace: str, name: str) -> Object | None:
        """An empty mapping if it does not exist; None if that is not known."""
        known = self._secrets.setdefault(namespace, {})
        if name not in known and len(known) == _SECRETS_BY_NAME:
            listed = self.objects(SECRETS, namespace, fieldSelector=_NOT_OF_HELM)
            known.update((secret["metadata"]["name"], secret) for secret in listed or ())
        if name not in known:
            path = SECRETS.path(namespace, quote(name, safe=""))
            known[name] = self._once((path,), SECRETS.plural, lambda: self._client.find(path) or {})
        return known[name]

    def _once(self, key: tuple[Any, ...], what: str, read: Callable[[], Any]) -> Any:
        if key not in self._read:
            if len(self._read) >= self._budget or self._client.deadline.passed:
                self.is_complete, self.is_spent = False, True
                return None
            try:
                self._read[key] = read()
            except ConvoyError as error:
                self._read[key], self.is_complete = None, False
                self.is_spent = self.is_spent or self._client.deadline.passed
                if isinstance(error, ApiError) and error.status == 403 and what not in self.forbidden:
                    self.forbidden.append(what)
        return self._read[key]


def _without_field_trees(obj: Object) -> Object:
    """They are half of a Pod, and say nothing of its health."""
    for entry in entries(obj, "metadata", "managedFields"):
        entry.pop("fieldsV1", None)
    return obj


def logs_of(client: Client, redactor: Redactor, namespace: str, selector: str) -> Iterator[list[str]]:
    """The masked end of the log of each Pod's first container."""
    evidence = Evidence(client, {}, redactor)
    for pod in evidence.objects(PODS, namespace, labelSelector=selector) or ():
        container = pod["spec"]["containers"][0]["name"]
        yield evidence.log(LogSource(namespace, pod["metadata"]["name"], container, False, secrets_of(pod)))
